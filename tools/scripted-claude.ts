// A loopback stand-in for the model behind the real Claude Code (the Messages API).
//
//   deno run -A tools/scripted-claude.ts [--account key|subscription] [--latency MS] [--log FILE]
//
// It prints the variables that point `claude` at it, with a made-up credential. Give `claude` a throwaway HOME as well.
//
// It takes the markers of scripted-model.ts but for `js` and `flagged`, and these:
//
//   [[tool:NAME JSON]]  call that tool with that input first, then answer with its output
//   [[think]]           begin each response with signed thinking
//
// An answer that is a JSON object goes to the StructuredOutput tool, if that is offered. As by the real API, a request
// is refused if a tool call lacks its result, or if a tool's schema is not of a plain object. Every response costs 100
// input tokens (60 new, 30 read from the cache and 10 written to it) and 10 output tokens.
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { shellCommand } from "../src/base/text.ts";
import { type ClaudeReply, sendReply } from "./scripted-claude/reply.ts";
import { type ClaudeRequest, type MessagesBody, readRequest, requestFault } from "./scripted-claude/request.ts";
import type { Outcome, RequestRecord } from "./scripted-model.ts";
import { marker, replyToMarkers } from "./scripted-model/markers.ts";

export type { ClaudeReply, ClaudeRequest };

/** How a scripted Claude behaves. */
export interface ScriptedClaudeOptions {
  /** Default: `subscription`. With a `key`, Claude Code takes a usage limit for a plain rate limit. */
  account?: "subscription" | "key";
  /** Milliseconds before each answer or tool call. Default: none. */
  latency?: (prompt: string) => number;
  /** Sees the whole body of each request. */
  onRequest?: (body: MessagesBody) => void;
  /** Decides the reply to a request, or leaves it to the markers. It may wait, to hold the answer back. */
  script?: (request: ClaudeRequest) => ClaudeReply | undefined | Promise<ClaudeReply | undefined>;
}

/** A running scripted Claude. */
export interface ScriptedClaude extends Disposable {
  port: number;
  /** The variables that Claude Code needs. */
  env: Record<string, string>;
  requests: (Pick<RequestRecord, "at" | "prompt" | "latest" | "bytes" | "outcome"> & { model: string })[];
  close(): void;
}

/** The Claude Code that `tests/programs` pins. Its launcher needs an install script, which the build does not run. */
export function pinnedClaude(): string {
  const manifest = new URL("../tests/programs/package.json", import.meta.url);
  const platformPackage = `@anthropic-ai/claude-code-${process.platform}-${process.arch}/package.json`;
  const folder = dirname(createRequire(manifest).resolve(platformPackage));
  return join(folder, process.platform === "win32" ? "claude.exe" : "claude");
}

function markedReply(request: ClaudeRequest): ClaudeReply {
  const { prompt, outputs, body: { model } } = request;
  const [, name, input] = /^(\S+) (.*)$/s.exec(marker(prompt, "tool") ?? "") ?? [];
  if (name && outputs.length < Number(marker(prompt, "turns") ?? 1)) {
    return { kind: "tool", name, input: JSON.parse(input!) };
  }
  return replyToMarkers({ ...request, body: { model, input: outputs.map((output) => ({ output })) } }) as ClaudeReply;
}

async function chooseReply(request: ClaudeRequest, options: ScriptedClaudeOptions): Promise<ClaudeReply> {
  const message = requestFault(request.body);
  if (message) return { kind: "http", status: 400, error: { message } };
  const reply = await options.script?.(request) ?? markedReply(request);
  const delay = Number(marker(request.prompt, "sleep") ?? options.latency?.(request.prompt) ?? 0);
  if (delay && reply.kind !== "http" && reply.kind !== "limit") await sleep(delay, null, { ref: false });
  return reply;
}

/** Serves a model on a loopback port. */
export async function startScriptedClaude(options: ScriptedClaudeOptions = {}): Promise<ScriptedClaude> {
  const requests: ScriptedClaude["requests"] = [];
  const attempts = new Map<string, number>();
  const server = createServer(async (incoming, response) => {
    const bytes = await incoming.toArray().then(Buffer.concat, () => undefined);
    if (!bytes || !incoming.complete) return;
    if (incoming.url!.split("?")[0] !== "/v1/messages") return void response.writeHead(404).end();
    const body: MessagesBody = JSON.parse(bytes.toString());
    options.onRequest?.(body);
    const request = readRequest(body, attempts);
    const { prompt, latest } = request;
    const record = { at: Date.now(), prompt, latest, bytes: bytes.length, model: body.model };
    requests.push(record);
    const outcome: Outcome = await sendReply(await chooseReply(request, options), request, response);
    Object.assign(record, { outcome });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const env: Record<string, string> = {
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}`,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
    [options.account === "key" ? "ANTHROPIC_API_KEY" : "CLAUDE_CODE_OAUTH_TOKEN"]: "scripted-credential",
  };
  const close = (): void => server.close().closeAllConnections();
  return { port, env, requests, close, [Symbol.dispose]: close };
}

if (import.meta.main) {
  const { values: { account, latency, log } } = parseArgs({
    options: { account: { type: "string" }, latency: { type: "string", default: "0" }, log: { type: "string" } },
  });
  const { env } = await startScriptedClaude({
    account: account as ScriptedClaudeOptions["account"],
    latency: () => Number(latency),
    onRequest: (body) => log && appendFileSync(log, `${JSON.stringify(body)}\n`),
  });
  console.log(shellCommand(["export", ...Object.entries(env).map((pair) => pair.join("="))]));
}
