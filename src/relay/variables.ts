import { integer } from "../base/values.ts";
import { type Surface, SURFACES } from "./record/record.ts";

/** Environment variables by name. */
export type Environment = Record<string, string | undefined>;

/** What the names of the relay's variables begin with. */
export const VARIABLE_PREFIX = "CODEX_PROCESS_JOBS_";

/** The value of `CODEX_PROCESS_JOBS_<name>`, unless it is blank. */
export function variable(env: Environment, name: string): string | undefined {
  return env[VARIABLE_PREFIX + name]?.trim() || undefined;
}

/** Whether `CODEX_PROCESS_JOBS_<name>` is switched on. */
export function isOn(env: Environment, name: string): boolean {
  return /^(1|true|yes|on)$/i.test(variable(env, name) ?? "");
}

const LIMITS = {
  TURN_TIMEOUT_MS: { standard: 120_000, min: 1, max: 600_000 },
  MAX_ATTEMPTS: { standard: 12, min: 1, max: 100 },
  RETRY_DELAY_MS: { standard: 5000, min: 0, max: 60_000 },
  IDLE_SETTLE_MS: { standard: 1500, min: 0, max: 30_000 },
  IDLE_WATCH_MS: { standard: 3_600_000, min: 0, max: 86_400_000 },
  IDLE_WATCH_POLL_MS: { standard: 5000, min: 1, max: 60_000 },
};

/** The number in `CODEX_PROCESS_JOBS_NOTIFY_<name>`. An invalid one takes the default; an excessive one is clamped. */
export function limit(env: Environment, name: keyof typeof LIMITS): number {
  const { standard, min, max } = LIMITS[name];
  return Math.min(max, integer(min, Infinity).parse(variable(env, `NOTIFY_${name}`) ?? "") ?? standard);
}

/** How long Codex may take to say that it has a notice: 30 s, or less if a whole turn is allowed less. */
export function replyTimeout(env: Environment): number {
  return Math.min(30_000, limit(env, "TURN_TIMEOUT_MS"));
}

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
