import { accessSync, constants, existsSync, readFileSync, readlinkSync } from "node:fs";
import { dirname } from "node:path";
import process from "node:process";
import { hasCode, messageOf, UserError } from "./errors.ts";
import { stateRoot } from "./homes.ts";
import { isAlive, isPidFree, ownIdentity, ProcessesHidden, type ProcessIdentity } from "./process-identity.ts";

let sandboxed: boolean | undefined;

function isInSandboxNamespace(): boolean {
  if (process.platform !== "linux") return false;
  try {
    // Where the sandbox cannot mount a /proc of its own, the host's one knows us by another pid.
    if (readlinkSync("/proc/self") !== String(process.pid)) return true;
    return readFileSync("/proc/1/cmdline", "latin1").includes("codex-linux-sandbox");
  } catch {
    return false;
  }
}

function isWriteRefused(path: string): boolean {
  if (!existsSync(path)) return isWriteRefused(dirname(path));
  try {
    accessSync(path, constants.W_OK);
    return false;
  } catch (error) {
    return hasCode(error, "EROFS", "EPERM");
  }
}

function areProcessesHidden(): boolean {
  try {
    return process.platform === "darwin" && !ownIdentity();
  } catch (error) {
    return error instanceof ProcessesHidden;
  }
}

/**
 * Whether this process runs inside Codex's sandbox, where other processes are hidden and a detached child is killed.
 * Codex's variables cannot tell: they stay set for a command that the user has let out.
 */
export function isSandboxed(): boolean {
  return sandboxed ??= isInSandboxNamespace() ||
    (Boolean(process.env.CODEX_THREAD_ID) && (isWriteRefused(stateRoot()) || areProcessesHidden()));
}

/** Whether a job's worker lives. Null inside the sandbox, which hides the living and the dead alike. */
export function workerAlive(worker: ProcessIdentity): boolean | null {
  return isSandboxed() ? null : !isPidFree(worker.pid) && isAlive(worker);
}

function advice(mcpTool?: string): string {
  const escalate = `run this command again with a one-time escalation (sandbox_permissions: "require_escalated")`;
  return mcpTool ? `Call the MCP tool ${mcpTool}, or ${escalate}.` : `Please ${escalate}.`;
}

/** Refuses what cannot work in the sandbox. `obstacle` ends the sentence "This shell is in the sandbox, where …". */
export function refuseInSandbox(obstacle: string, mcpTool?: string): void {
  if (!isSandboxed()) return;
  throw new UserError(`This shell is inside Codex's sandbox, where ${obstacle}. Nothing was done. ${advice(mcpTool)}`);
}

/** The same, for what needs no more than to write in `path`. */
export function refuseUnlessWritable(path: string, obstacle: string, mcpTool?: string): void {
  if (isWriteRefused(path)) refuseInSandbox(obstacle, mcpTool);
}

/** Refuses to start a job that would die with the sandboxed command that starts it. */
export function refuseLaunchInSandbox(mcpTool: "process_start" | "process_rerun" | "workflow_run"): void {
  refuseInSandbox("a job would be killed as soon as this command returns", mcpTool);
}

/** `error`, or if it is a refusal by the sandbox, one that says so and what to do instead. */
export function explainedInSandbox(error: unknown, mcpTool?: string): unknown {
  // A recursive mkdir reports a read-only parent as missing.
  const isRefusal = error instanceof ProcessesHidden ||
    /\b(EROFS|EPERM)\b|^ENOENT.*, mkdir |Read-only file system|Operation not permitted/.test(messageOf(error));
  if (!isRefusal || !isSandboxed() || messageOf(error).includes("require_escalated")) return error;
  const cause = error instanceof ProcessesHidden ? "ps may not run" : messageOf(error);
  return new UserError(`Codex's sandbox does not allow this (${cause}). ${advice(mcpTool)}`);
}
