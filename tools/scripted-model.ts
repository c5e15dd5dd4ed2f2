// A loopback stand-in for the model behind the real Codex CLI (the Responses API).
//
//   deno run -A tools/scripted-model.ts NEW_CODEX_HOME [--account chatgpt|key|custom] [--latency MS] [--log FILE]
//
// It writes a Codex home with a made-up sign-in and only loopback URLs, then prints the variables that Codex needs. Keep
// the home outside the system's temporary folder, or Codex's sandbox cannot start.
//
// The newest user message that holds a marker decides the answer:
//
//   [[say:TEXT]]     answer TEXT (default: "echo:" and a digest of the prompt)
//   [[once:TEXT]]    answer TEXT to the first request only
//   [[big:BYTES]]    answer that many bytes
//   [[sleep:MS]]     wait before answering
//   [[run:COMMAND]]  run a shell command first, then answer with its output
//   [[js:CODE]]      the same with code-mode JavaScript; [[turns:N]] repeats either N times
//   [[http:CODE]]    fail with CODE; [[http:CODExN]] for the first N requests only
//   [[limit]]        fail with a usage limit; [[limit:N]] likewise
//   [[flagged]]      refuse the prompt on grounds of policy; [[flagged:N]] likewise
//   [[drop]]         end the stream early; [[drop:N]] likewise
//   [[hang]]         never answer; [[hang:N]] likewise
//
// A request with an output schema gets a value that fits it, and a schema outside the documented rules of strict mode
// is refused. Every answer costs 100 input and 10 output tokens.
import { Buffer } from "node:buffer";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { JsonObject } from "../src/base/json.ts";
import { shellCommand } from "../src/base/text.ts";
import { type Account, ACCOUNT_CHECK, loopbackCertificate, madeUpTokens, signIn } from "./scripted-model/account.ts";
import { marker, replyToMarkers } from "./scripted-model/markers.ts";
import { type Outcome, type Quota, type Reply, sendReply } from "./scripted-model/reply.ts";
import { type ModelRequest, readRequest, type RequestBody } from "./scripted-model/request.ts";
import { strictModeFault } from "./scripted-model/schema.ts";
import { type Handlers, serve, type Transport } from "./scripted-model/server.ts";

export type { Account, ModelRequest, Outcome, Reply, Transport };

/** Decides the reply to a request, or leaves it to the markers. It may wait, to hold the answer back. */
export type ModelScript = (request: ModelRequest) => Reply | undefined | Promise<Reply | undefined>;

/** How a scripted model behaves. */
export interface ScriptedModelOptions {
  /** Default: `chatgpt`. */
  account?: Account;
  /** What the built-in provider gets to use. Default: `websocket`. A custom provider always uses HTTP. */
  transport?: Transport;
  /** The HTTP status of each token refresh. Default: 200. */
  refreshStatus?: () => number;
  /** Milliseconds before each answer or tool call. Default: none. */
  latency?: (prompt: string) => number;
  /** The plan's window, as each answer and the account report it. Default: none is reported. */
  quota?: () => Quota;
  /** Sees the whole body of each request. */
  onRequest?: (body: RequestBody) => void;
  script?: ModelScript;
}

/** One request that the model received. */
export interface RequestRecord {
  at: number;
  prompt: string;
  latest: string;
  bytes: number;
  cacheKey: string | undefined;
  transport: Transport;
  /** Absent while the request is open. */
  outcome?: Outcome;
}

/** A running scripted model. */
export interface ScriptedModel extends Disposable {
  port: number;
  /** The variables that Codex needs, beside its home. */
  env: Record<string, string>;
  requests: RequestRecord[];
  close(): void;
}

/** Returns the variables that go with the home. */
function writeCodexHome(codexHome: string, port: number, account: Account): Record<string, string> {
  const origin = `${account === "custom" ? "http" : "https"}://127.0.0.1:${port}`;
  const featuresOff = ["apps", "plugins", "remote_plugin", "daemon_auto_start", "enable_request_compression"];
  const config = [
    `chatgpt_base_url = "${origin}/backend-api/"`,
    // As for a real user, a ChatGPT sign-in has the model's URL under the other. Codex acts on that.
    `openai_base_url = "${origin}/${account === "chatgpt" ? "backend-api/codex" : "v1"}"`,
    `check_for_update_on_startup = false`,
    ...account !== "custom" ? [] : [
      `model_provider = "scripted"`,
      `\n[model_providers.scripted]`,
      `name = "scripted"`,
      `base_url = "${origin}/v1"`,
      `wire_api = "responses"`,
    ],
    `\n[analytics]`,
    `enabled = false`,
    `\n[features]`,
    ...featuresOff.map((feature) => `${feature} = false`),
  ];
  mkdirSync(join(codexHome, "app-server-daemon"), { recursive: true });
  writeFileSync(join(codexHome, "config.toml"), `${config.join("\n")}\n`, { flag: "wx" });
  writeFileSync(join(codexHome, "app-server-daemon/settings.json"), '{"updater":{"autoUpdateEnabled":false}}');
  if (account === "custom") return {};
  signIn(codexHome, account);
  const authority = resolve(codexHome, "authority.crt");
  writeFileSync(authority, loopbackCertificate().authority);
  return { SSL_CERT_FILE: authority, CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${origin}/token` };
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
  return { quota: options.quota?.(), ...reply };
}

function planUsage({ usedPercent, resetsAt }: Quota): JsonObject {
  const times = { limit_window_seconds: 18_000, reset_after_seconds: 0, reset_at: Math.ceil(resetsAt / 1000) };
  const primary_window = { used_percent: usedPercent, ...times };
  return { plan_type: "plus", rate_limit: { allowed: true, limit_reached: false, primary_window } };
}

/** Serves a model, and writes a new Codex home that uses it. */
export async function startScriptedModel(
  codexHome: string,
  options: ScriptedModelOptions = {},
): Promise<ScriptedModel> {
  const { account = "chatgpt", transport = "websocket", refreshStatus = () => 200 } = options;
  const requests: RequestRecord[] = [];
  const attempts = new Map<string, number>();
  const handlers: Handlers = {
    async onModelRequest(body, channel): Promise<void> {
      options.onRequest?.(body);
      const request = readRequest(body, attempts);
      const record: RequestRecord = {
        at: Date.now(),
        prompt: request.prompt,
        latest: request.latest,
        bytes: Buffer.byteLength(JSON.stringify(body)),
        cacheKey: body.prompt_cache_key,
        transport: channel.transport,
      };
      requests.push(record);
      record.outcome = await sendReply(await chooseReply(request, options, channel.hungUp), request, channel);
    },
    onOtherRequest(url): [number, JsonObject] {
      if (url.endsWith("/accounts/check")) return [200, ACCOUNT_CHECK];
      if (url.endsWith("/usage") && options.quota) return [200, planUsage(options.quota())];
      const status = url === "/token" ? refreshStatus() : 404;
      return [status, status === 200 ? madeUpTokens() : {}];
    },
  };
  const { port, close } = await serve(handlers, transport, account === "custom" ? undefined : loopbackCertificate());
  return { port, env: writeCodexHome(codexHome, port, account), requests, close, [Symbol.dispose]: close };
}

if (import.meta.main) {
  const { values: { account, latency, log }, positionals: [codexHome] } = parseArgs({
    allowPositionals: true,
    options: { account: { type: "string" }, latency: { type: "string", default: "0" }, log: { type: "string" } },
  });
  if (!codexHome) throw new Error("Name a new Codex home.");
  const { env } = await startScriptedModel(codexHome, {
    account: account as Account | undefined,
    latency: () => Number(latency),
    onRequest: (body) => log && appendFileSync(log, `${JSON.stringify(body)}\n`),
  });
  const variables = Object.entries({ CODEX_HOME: resolve(codexHome), ...env }).map((pair) => pair.join("="));
  console.log(shellCommand(["export", ...variables]));
}
