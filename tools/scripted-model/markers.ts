import { createHash } from "node:crypto";
import { HOSTED_FAILURES } from "./hosted-failures.ts";
import type { Reply } from "./reply.ts";
import type { ModelRequest } from "./request.ts";
import { sample } from "./schema.ts";

/** The value of `[[name:value]]` in `prompt`: empty for a bare `[[name]]`, undefined when there is none. */
export function marker(prompt: string, name: string): string | undefined {
  const match = prompt.match(new RegExp(`\\[\\[${name}(?::(.*?))?\\]\\](?!\\])`, "s"));
  return match ? match[1] ?? "" : undefined;
}

function scriptedFailure({ prompt, attempt }: ModelRequest): Reply | undefined {
  const applies = (times: string | undefined): boolean => times !== undefined && attempt <= Number(times || Infinity);
  const [status, times = ""] = marker(prompt, "http")?.split("x") ?? [];
  if (status && applies(times)) return { kind: "http", status: Number(status) };
  if (applies(marker(prompt, "flagged"))) return HOSTED_FAILURES.policy;
  const kind = (["limit", "hang", "drop"] as const).find((name) => applies(marker(prompt, name)));
  return kind && { kind };
}

function scriptedToolCall({ prompt, outputs }: ModelRequest): Reply | undefined {
  if (outputs.length >= Number(marker(prompt, "turns") ?? 1)) return undefined;
  const command = marker(prompt, "run");
  if (command) return { kind: "run", command };
  const code = marker(prompt, "js");
  return code ? { kind: "js", code } : undefined;
}

function scriptedAnswer({ prompt, outputs, schema, attempt, body }: ModelRequest): string {
  const said = (attempt === 1 ? marker(prompt, "once") : undefined) ?? marker(prompt, "say");
  if (said !== undefined) return said;
  const size = marker(prompt, "big");
  if (size) return "x".repeat(Number(size));
  const digest = createHash("sha256").update(prompt).digest("hex").slice(0, 8);
  if (schema) return JSON.stringify(sample(schema, digest));
  return outputs.length ? JSON.stringify(body.input.findLast((item) => item.output)?.output ?? "") : `echo:${digest}`;
}

/** The reply that the markers in the prompt ask for. */
export function replyToMarkers(request: ModelRequest): Reply {
  return scriptedFailure(request) ?? scriptedToolCall(request) ?? { kind: "say", text: scriptedAnswer(request) };
}
