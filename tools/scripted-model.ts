// A loopback stand-in for the model behind the real Codex CLI (the Responses API over SSE).
//
//   deno run -A tools/scripted-model.ts NEW_CODEX_HOME [--latency MS] [--log FILE]
//
// It writes a config.toml that points Codex at it, then prints its port. Keep the home outside the system's temporary
// folder, or Codex's sandbox cannot start. The newest user message that holds a marker decides the answer:
//
//   [[say:TEXT]]     answer TEXT (default: "echo:" and a digest of the prompt)
//   [[once:TEXT]]    answer TEXT to the first request only
//   [[big:BYTES]]    answer that many bytes
//   [[sleep:MS]]     wait before answering
//   [[run:COMMAND]]  run a shell command first, then answer with its output
//   [[js:CODE]]      the same with code-mode JavaScript; [[turns:N]] repeats either N times
//   [[http:CODE]]    fail with CODE; [[http:CODExN]] for the first N requests only
//   [[limit]]        fail with a usage limit; [[limit:N]] likewise
//   [[drop]]         end the stream early; [[drop:N]] likewise
//   [[hang]]         never answer; [[hang:N]] likewise
//
// A request with an output schema gets a value that fits it, and a schema outside the documented rules of strict mode
// is refused. Every answer costs 100 input and 10 output tokens.
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { marker, replyToMarkers } from "./scripted-model/markers.ts";
import { type Outcome, type Reply, sendReply } from "./scripted-model/reply.ts";
import { type ModelRequest, readRequest } from "./scripted-model/request.ts";
import { strictModeFault } from "./scripted-model/schema.ts";

export type { ModelRequest, Outcome, Reply };

/** Decides the reply to a request, or leaves it to the markers. It may wait, to hold the answer back. */
export type ModelScript = (request: ModelRequest) => Reply | undefined | Promise<Reply | undefined>;

/** How a scripted model behaves. */
export interface ScriptedModelOptions {
  /** Milliseconds before each answer or tool call. Default: none. */
  latency?: (prompt: string) => number;
  /** Sees the raw body of each request. */
  onRequest?: (body: Buffer) => void;
  script?: ModelScript;
}

/** One request that the model received. */
export interface RequestRecord {
  at: number;
  prompt: string;
  latest: string;
  bytes: number;
  cacheKey: string | undefined;
  /** Absent while the request is open. */
  outcome?: Outcome;
}

/** A running scripted model. */
export interface ScriptedModel extends Disposable {
  port: number;
  requests: RequestRecord[];
  close(): void;
}

function writeCodexHome(codexHome: string, origin: string): void {
  const config = [
    `model_provider = "scripted"`,
    `chatgpt_base_url = "${origin}/backend-api/"`,
    `openai_base_url = "${origin}/v1"`,
    `check_for_update_on_startup = false`,
    `\n[model_providers.scripted]`,
    `name = "scripted"`,
    `base_url = "${origin}/v1"`,
    `wire_api = "responses"`,
    `\n[analytics]`,
    `enabled = false`,
    `\n[features]`,
    ...["apps", "plugins", "remote_plugin", "daemon_auto_start"].map((feature) => `${feature} = false`),
  ];
  mkdirSync(join(codexHome, "app-server-daemon"), { recursive: true });
  writeFileSync(join(codexHome, "config.toml"), `${config.join("\n")}\n`, { flag: "wx" });
  writeFileSync(join(codexHome, "app-server-daemon/settings.json"), '{"updater":{"autoUpdateEnabled":false}}');
}

async function chooseReply(request: ModelRequest, options: ScriptedModelOptions, signal: AbortSignal): Promise<Reply> {
  const format = request.body.text?.format;
  const fault = format?.strict && strictModeFault(format.schema);
  if (fault) {
    return { kind: "http", status: 400, error: { message: `Invalid schema: ${fault}`, code: "invalid_json_schema" } };
  }
  const reply = await options.script?.(request) ?? replyToMarkers(request);
  const delay = Number(marker(request.prompt, "sleep") ?? options.latency?.(request.prompt) ?? 0);
  if (delay && reply.kind !== "http" && reply.kind !== "limit") await sleep(delay, null, { signal }).catch(() => {});
  return reply;
}

/** Serves a model, and writes a new Codex home that uses it. */
export async function startScriptedModel(
  codexHome: string,
  options: ScriptedModelOptions = {},
): Promise<ScriptedModel> {
  const requests: RequestRecord[] = [];
  const attempts = new Map<string, number>();
  const server = createServer(async (incoming, response) => {
    if (incoming.method !== "POST" || !incoming.url?.endsWith("/responses")) return response.writeHead(404).end();
    const hungUp = new AbortController();
    response.on("close", () => hungUp.abort());
    const body = await incoming.toArray().then(Buffer.concat, () => undefined);
    if (!body || !incoming.complete) return;
    options.onRequest?.(body);
    const request = readRequest(JSON.parse(body.toString()), attempts);
    const { prompt, latest, body: { prompt_cache_key: cacheKey } } = request;
    const record: RequestRecord = { at: Date.now(), prompt, latest, bytes: body.length, cacheKey };
    requests.push(record);
    record.outcome = await sendReply(await chooseReply(request, options, hungUp.signal), request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  writeCodexHome(codexHome, `http://127.0.0.1:${port}`);
  const close = (): void => server.close().closeAllConnections();
  return { port, requests, close, [Symbol.dispose]: close };
}

if (import.meta.main) {
  const { values: { latency, log }, positionals: [codexHome] } = parseArgs({
    allowPositionals: true,
    options: { latency: { type: "string", default: "0" }, log: { type: "string" } },
  });
  if (!codexHome) throw new Error("Name a new Codex home.");
  const onRequest = log ? (body: Buffer): void => appendFileSync(log, `${body}\n`) : undefined;
  console.log(String((await startScriptedModel(codexHome, { latency: () => Number(latency), onRequest })).port));
}
