import { resolve } from "node:path";
import process from "node:process";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as z from "zod";
import { invalidInput, UserError } from "../../base/errors.ts";
import { codexHome } from "../../base/homes.ts";
import { isObject, type Json } from "../../base/json.ts";
import { isWithin } from "../../base/paths.ts";
import { AGENT_VARIABLE } from "../../base/product.ts";
import { findCodex } from "../../codex/locate.ts";
import type { Caller } from "../../relay/register.ts";
import { findRollout, isExecTurn } from "../../relay/thread/rollout.ts";
import { projectDirectory } from "../../run/plan/select.ts";
import { SUBAGENT_DENIAL } from "../hooks/policies.ts";
import { NARROWEST_PROFILE, type Policy, policyOf, realPath } from "./policy.ts";
import { codexNamedIn } from "./tool.ts";

const META = z.object({
  "threadId": z.string().optional(),
  "sessionId": z.string().optional(),
  "x-codex-turn-metadata": z.object({ thread_source: z.string().optional() }).optional(),
  "codex/sandbox-state": z.unknown().optional(),
});

/** The conversation behind a tool call, as Codex describes it. The model has no say in any of this. */
export interface McpCaller {
  thread: Caller;
  isSubagent: boolean;
  /** Whether a notice could begin a turn after this one: not in `codex exec`, nor in an ephemeral thread. */
  canBeWoken(): boolean;
  /** The real path of its working directory. */
  cwd: string;
  policy: Policy;
  /** For `codex sandbox`. */
  sandboxState: Json;
  /** The Codex that it runs in. Throws when it is unknown and there is none on PATH. */
  codex(): string;
}

/** Reads a call's `_meta`. Without a sandbox state, the caller may only read, and works in `defaultCwd`. */
export function callerFrom(given: unknown, defaultCwd: string): McpCaller {
  const meta = META.parse(given ?? {});
  const { threadId, sessionId, "codex/sandbox-state": sent } = meta;
  const state = isObject(sent) && typeof sent.sandboxCwd === "string"
    ? sent
    : { permissionProfile: NARROWEST_PROFILE, sandboxCwd: pathToFileURL(defaultCwd).href };
  const cwd = state.sandboxCwd as string;
  return {
    thread: { threadId, sessionId },
    isSubagent: meta["x-codex-turn-metadata"]?.thread_source === "subagent" || (sessionId ?? threadId) !== threadId ||
      process.env[AGENT_VARIABLE] === "1",
    canBeWoken(): boolean {
      const rollout = threadId && findRollout(codexHome(), threadId);
      return Boolean(rollout) && !isExecTurn(rollout!);
    },
    cwd: realPath(cwd.startsWith("file:") ? fileURLToPath(cwd) : cwd),
    policy: policyOf(state.permissionProfile),
    sandboxState: state as Json,
    codex: () => codexNamedIn(given) ?? findCodex(),
  };
}

/** Refuses a launch by a thread that no notice could wake. */
export function refuseSubagent({ isSubagent }: McpCaller): void {
  if (isSubagent) throw new UserError(SUBAGENT_DENIAL);
}

/** The real path of the directory that a call names, which must lie in one of the caller's roots. */
export function directoryWithinRoots({ cwd, policy }: McpCaller, asked = "."): string {
  const directory = projectDirectory(resolve(cwd, asked));
  const writable = policy.rules.filter(({ isWritable, isTemporary }) => isWritable && !isTemporary);
  const roots = [...new Set([cwd, ...writable.map(({ path }) => path)])];
  if (roots.some((root) => isWithin(directory, root))) return directory;
  throw invalidInput(
    `${directory} is outside this conversation's workspace: ${roots.join(", ")}. Nothing was started.`,
  );
}
