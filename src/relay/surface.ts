import { type Surface, SURFACES } from "./record.ts";
import { type Environment, variable } from "./variables.ts";

const ORIGINATOR_OVERRIDES = new Map<string, Surface>([
  ["codex desktop", "app"],
  ["codex_vscode", "vscode"],
  ["codex_cli", "cli"],
  ["codex cli", "cli"],
]);

/** The surface that a launch's environment names, if it names one. */
export function surfaceOfEnvironment(env: Environment): Surface | null {
  const named = SURFACES.find((surface) => surface === variable(env, "CLIENT_SURFACE")?.toLowerCase());
  const originator = env.CODEX_INTERNAL_ORIGINATOR_OVERRIDE?.trim().toLowerCase();
  return named ?? (originator ? ORIGINATOR_OVERRIDES.get(originator) ?? "unknown" : null);
}

/** The surface that a thread's metadata points to. A TUI on the daemon has the source `vscode`. */
export function surfaceOfThread(thread: { originator?: unknown; source?: unknown }): Surface {
  const [originator, source] = [thread.originator, thread.source].map((value) => String(value).toLowerCase());
  if (originator === "codex desktop" && source === "vscode") return "remote";
  return originator === "codex-tui" && (source === "cli" || source === "vscode") ? "cli" : "unknown";
}
