// Runs one command in Codex's sandbox, with no model.
import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { constants } from "node:os";
import process from "node:process";
import { afterAwake } from "../base/async.ts";
import type { JsonObject } from "../base/json.ts";
import type { ExecResult } from "../script/globals.ts";
import { sandboxArguments, type Sandboxer } from "./command.ts";
import type { Confinement } from "./profile.ts";

/** Of each stream, this much is kept from its start, and as much from its end. */
const KEPT_BYTES = 32 * 1024;
const STOP_GRACE_MS = 3000;
const LAST_OUTPUT_MS = 500;

/** The first byte on stdout, which tells a command that failed from a sandbox that never started it. */
const STARTED = 1;

/**
 * Its arguments are a directory and the command. When our end of its stdin closes, be it at a timeout or because we were
 * killed, the command is ended from inside, which lets the sandbox clear up after itself.
 */
const WRAPPER = `
[ ! -r "$ZDOTDIR/.zshenv" ] || . "$ZDOTDIR/.zshenv"
cd "$1" || exit
shift
exec 3<&0 </dev/null
( (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & )
exec 3<&-
printf '\\00${STARTED}'
exec "$@"`;

/** The sandbox did not start the command. */
export class SandboxFailure extends Error {}

/** The start and the end of a stream. */
class BoundedOutput {
  #head = Buffer.alloc(0);
  #tail = Buffer.alloc(0);
  omitted = 0;

  add(chunk: Buffer): void {
    const room = KEPT_BYTES - this.#head.length;
    if (room > 0) this.#head = Buffer.concat([this.#head, chunk.subarray(0, room)]);
    const tail = Buffer.concat([this.#tail, chunk.subarray(room)]);
    this.omitted += Math.max(0, tail.length - KEPT_BYTES);
    this.#tail = tail.subarray(-KEPT_BYTES);
  }

  get text(): string {
    const gap = this.omitted ? `\n[… ${this.omitted} bytes left out …]\n` : "";
    return Buffer.concat([this.#head, Buffer.from(gap), this.#tail]).toString();
  }
}

/** What to run, and under which further settings of Codex's. */
export interface ConfinedCommand {
  argv: string[];
  settings: JsonObject;
  /** An administrator's policy applies. */
  isManaged: boolean;
  /** 0 allows any time. */
  timeoutMs: number;
}

/** Resolves once nothing of the command runs. Rejects with a `SandboxFailure`, or with the reason of `signal`. */
export async function runConfined(
  codex: Sandboxer,
  confinement: Confinement,
  { argv, settings, isManaged, timeoutMs }: ConfinedCommand,
  signal: AbortSignal,
): Promise<ExecResult> {
  signal.throwIfAborted();
  const args = sandboxArguments(
    confinement,
    settings,
    ["/bin/sh", "-c", WRAPPER, "exec", confinement.cwd, ...argv],
    isManaged,
  );
  // In a session of its own it never hears the terminal's Ctrl-C.
  const child = spawn(codex.command, args, { env: codex.env, detached: true, windowsHide: true });
  const [stdout, stderr] = [new BoundedOutput(), new BoundedOutput()];
  let [hasStarted, timedOut] = [false, false];
  let killer: ReturnType<typeof setTimeout> | undefined;
  child.stdin.on("error", () => {});
  child.stderr.on("data", (chunk: Buffer) => stderr.add(chunk));
  child.stdout.on("data", (chunk: Buffer) => {
    const from = hasStarted ? 0 : chunk.indexOf(STARTED) + 1;
    hasStarted ||= from > 0;
    if (hasStarted) stdout.add(chunk.subarray(from));
  });
  const stop = (): void => {
    child.stdin.end();
    killer ??= setTimeout(
      () => child.pid && child.exitCode === null && process.kill(-child.pid, "SIGKILL"),
      STOP_GRACE_MS,
    );
  };
  const cancelTimeout = timeoutMs ? afterAwake(timeoutMs, () => (timedOut = true, stop())) : undefined;
  signal.addEventListener("abort", stop);
  const code = await new Promise<number>((resolve, reject) => {
    child.on("error", (error) => reject(new SandboxFailure(error.message)));
    child.on("exit", (status, name) => {
      cancelTimeout?.();
      clearTimeout(killer);
      child.stdin.end();
      const finish = (): void => (clearTimeout(timer), resolve(status ?? 128 + constants.signals[name!]));
      const timer = setTimeout(finish, LAST_OUTPUT_MS);
      child.on("close", finish);
    });
  }).finally(() => {
    cancelTimeout?.();
    clearTimeout(killer);
    signal.removeEventListener("abort", stop);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
  });
  signal.throwIfAborted();
  // Codex's own warnings come before anything of the command's.
  const complaint = stderr.text.replace(/^(WARNING: proceeding, even though .*\n)+/, "");
  if (!hasStarted && !timedOut) throw new SandboxFailure(complaint.trim() || `it ended with ${code}`);
  const truncated = stdout.omitted + stderr.omitted > 0;
  return {
    ok: code === 0 && !timedOut,
    exitCode: timedOut ? null : code,
    stdout: stdout.text,
    stderr: complaint,
    timedOut,
    truncated,
  };
}
