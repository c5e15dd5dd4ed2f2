import type { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import process from "node:process";
import type { RelayRecord } from "../record/record.ts";
import { codexProcess } from "../thread/connect.ts";
import { isOn, replyTimeout } from "../variables.ts";
import { notAccepted, type Sending, type SendOutcome, type Transport } from "./transport.ts";

const MAX_OUTPUT_BYTES = 64 * 1024;
/** A shell around Codex reports a signal as this plus its number. */
const SIGNAL_EXIT_BASE = 128;

/** These clients can steer a queued message into the running turn. */
function maySteer({ ownerSurface }: RelayRecord): boolean {
  return ownerSurface === "app" || ownerSurface === "vscode";
}

async function send({ record, owner, notice }: Sending): Promise<SendOutcome> {
  const { command, cwd, env } = codexProcess(record);
  const mode = maySteer(record) ? ["-c", 'desktop.followUpQueueMode="queue"'] : [];
  const args = ["queue", ...mode, "--thread", owner.threadId, "--message", notice];
  const child = spawn(command, args, {
    cwd,
    env,
    detached: true,
    windowsHide: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  return await new Promise((resolve) => {
    const finish = (outcome: SendOutcome): void => {
      clearTimeout(timer);
      child.stdout.destroy();
      child.stderr.destroy();
      resolve(outcome);
    };
    const abandon = (): void => {
      try {
        // The whole group: the child of a wrapper script could still send after a hook has found nothing sent.
        process.kill(-child.pid!, "SIGKILL");
      } catch {
        child.kill("SIGKILL");
      }
      finish({ kind: "uncertain" });
    };
    const timer = setTimeout(abandon, replyTimeout(process.env));
    for (const stream of [child.stdout, child.stderr]) {
      let bytes = 0;
      stream.on("data", (chunk: Buffer) => (bytes += chunk.length) > MAX_OUTPUT_BYTES && abandon());
    }
    let stderr = "";
    child.stderr.on("data", (chunk: Buffer) => stderr += chunk);
    child.on("error", (error) => finish(notAccepted(`Could not start ${command}: ${error.message}`)));
    child.on("close", (code) => {
      if (code === null || code > SIGNAL_EXIT_BASE) finish({ kind: "uncertain" });
      else finish(code ? notAccepted(`codex queue exited with code ${code}: ${stderr.trim()}`) : { kind: "accepted" });
    });
  });
}

/** `codex queue`: Codex stores the notice, and runs it when the thread is idle. */
export const QUEUE: Transport = {
  name: "codex-queue",
  whyUnusable: () => isOn(process.env, "DISABLE_CODEX_QUEUE") ? "It is switched off." : undefined,
  needsSettledOwner: maySteer,
  send,
};
