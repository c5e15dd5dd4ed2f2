import { Buffer } from "node:buffer";
import process from "node:process";
import { invalidInput } from "../../base/errors.ts";
import { choice, readValue } from "../../base/values.ts";
import { handleHook, HOOK_EVENTS } from "../../host/hooks/mod.ts";
import type { Flags, Input } from "../command.ts";

const MAX_PAYLOAD_BYTES = 1024 * 1024;

async function readPayload(): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > MAX_PAYLOAD_BYTES) throw invalidInput(`A hook's payload may have ${MAX_PAYLOAD_BYTES} bytes at most.`);
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw invalidInput("hook expects the JSON payload of a Codex hook on stdin.");
  }
}

/** `hook <EventName>`. A failure exits 1, after which Codex goes on; only 2 would block the turn. */
export async function main({ operands: [name] }: Input<Flags>): Promise<number> {
  const event = readValue(choice(...HOOK_EVENTS), name!, "The event");
  const answer = await handleHook(event, await readPayload());
  if (answer) process.stdout.write(`${answer}\n`);
  return 0;
}
