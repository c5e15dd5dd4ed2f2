import { Buffer } from "node:buffer";
import process from "node:process";
import { messageOf } from "../../base/errors.ts";
import { choice, readValue } from "../../base/values.ts";
import { HOOK_EVENTS } from "../../host/hooks/definitions.ts";
import { handleHook } from "../../host/hooks/mod.ts";

const MAX_PAYLOAD_BYTES = 1024 * 1024;

/** Through the stream, because Node makes stdin non-blocking, and a plain read then fails on a slow writer. */
function readInput(): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    process.stdin.on("error", reject).on("end", () => resolve(Buffer.concat(chunks).toString())).on("data", (chunk) => {
      chunks.push(chunk);
      if ((size += chunk.length) <= MAX_PAYLOAD_BYTES) return;
      process.stdin.destroy();
      reject(new Error(`A hook's payload may have ${MAX_PAYLOAD_BYTES} bytes at most.`));
    });
  });
}

function parsePayload(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error("hook expects the JSON payload of a Codex hook on stdin.");
  }
}

/** `hook <EventName>`. It never rejects. A failure exits 1, after which Codex goes on; only 2 would block the turn. */
export async function hookCommand({ operands: [name] }: { operands: string[] }): Promise<number> {
  try {
    const event = readValue(choice(...HOOK_EVENTS), name!, "The event");
    const answer = await handleHook(event, parsePayload(await readInput()));
    if (answer) process.stdout.write(`${answer}\n`);
    return 0;
  } catch (error) {
    process.stderr.write(`${messageOf(error)}\n`);
    return 1;
  }
}
