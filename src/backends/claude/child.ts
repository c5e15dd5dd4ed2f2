import type { Buffer } from "node:buffer";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import process from "node:process";
import { stripVTControlCharacters } from "node:util";
import { abortable, afterAwake } from "../../base/async.ts";
import { type Json, parseObject } from "../../base/json.ts";
import { LineSplitter } from "../../base/lines.ts";
import { PRODUCT, VERSION } from "../../base/product.ts";
import { Scratch } from "../../confinement/scratch.ts";
import { AgentError } from "../backend.ts";
import { classifyExit } from "./failures.ts";
import { type Installation, launchOf, type Purpose } from "./launch.ts";
import { type ClaudeEvent, type ControlLine, type Greeting, type McpMessage, SERVER_NAME } from "./protocol.ts";
import { TOOLS } from "./tools.ts";

const START_TIMEOUT_MS = 120_000;
const EXIT_GRACE_MS = 3000;
const LAST_WORDS_MS = 2000;
const STDERR_CHARACTERS = 4000;

/**
 * Claude Code finishes its turn when its parent dies, and pays for it. So beside it a shell waits on a pipe that we
 * never write. When our end closes, be it in `stop` or because we were killed, that ends the whole group. The
 * outer shell stays to collect it, since a container may have nobody else who does.
 */
const GUARD = `
(trap '' TERM; read -r _ <&3; kill -TERM 0; sleep 2; kill -KILL 0) </dev/null >/dev/null 2>&1 &
"$@" 3<&-
status=$?
{ kill -KILL $!; wait; } 2>/dev/null
exit $status`;

/** A call of one of our tools. */
export interface ToolRequest {
  /** The id of the model's `tool_use` block. */
  id: string;
  name: string;
  input: Json;
  /** Never as an error, of which Claude Code would drop all but 10,000 characters. */
  reply(texts: string[]): void;
}

/** Who hears a process. */
export interface Listener {
  event(event: ClaudeEvent): void;
  toolCalled(request: ToolRequest): void;
}

/** One Claude Code process, which holds one conversation and never outlives us. */
export class ClaudeChild {
  readonly #ended = new AbortController();
  /** Aborts, with an `AgentError`, once it can take no more turns. */
  readonly ended: AbortSignal = this.#ended.signal;
  /** Resolves once nothing of it runs. */
  readonly exited: Promise<void>;
  readonly #child: ChildProcessWithoutNullStreams;
  #greet: ((greeting: Greeting) => void) | undefined;
  #hasGreeted = false;

  constructor(installation: Installation, purpose: Purpose, private readonly listener: Listener) {
    // Apart from the agent's own scratch space, which its commands can write.
    const scratch = new Scratch(installation.env);
    const { argv, env } = launchOf(installation, purpose, scratch);
    // In a session of its own it never hears the terminal's Ctrl-C.
    const child = this.#child = spawn("/bin/sh", ["-c", GUARD, "guard", ...argv], {
      cwd: purpose.cwd,
      env,
      detached: true,
      stdio: ["pipe", "pipe", "pipe", "pipe"],
    });
    const lines = new LineSplitter();
    let stderr = "";
    child.stdout?.on("data", (chunk: Buffer) => {
      for (const { text } of lines.push(chunk)) {
        this.#receive(parseObject(text) as ClaudeEvent | ControlLine | undefined);
      }
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => stderr = (stderr + text).slice(-STDERR_CHARACTERS));
    // A broken pipe means an exit, which says more.
    for (const stream of child.stdio ?? []) stream?.on("error", () => {});
    const outputEnded = Promise.all(
      [child.stdout, child.stderr].map((stream) => new Promise((resolve) => stream?.on("close", resolve))),
    );
    this.exited = new Promise<AgentError>((resolve) => {
      child.on("error", ({ message }) => resolve(new AgentError("transient", `Claude Code did not start: ${message}`)));
      // What has exited may be a wrapper, while Claude Code still clears up.
      child.on("exit", (code, signal) => {
        const finish = (): void => {
          clearTimeout(timer);
          resolve(classifyExit(signal ?? code!, stripVTControlCharacters(stderr), this.#hasGreeted));
        };
        const timer = setTimeout(finish, LAST_WORDS_MS);
        void outputEnded.then(finish);
      });
    }).then((reason) => this.#clearUp(reason)).then(() => scratch.remove());
  }

  /** Gives it its system prompt and our tools. This costs no request. */
  async initialize(systemPrompt: string[]): Promise<Greeting> {
    const greeting = new Promise<Greeting>((resolve) => this.#greet = resolve);
    this.#ask("initialize", { sdkMcpServers: [SERVER_NAME], systemPrompt });
    const silence = new AgentError("transient", `Claude Code did not answer within ${START_TIMEOUT_MS / 1000} s.`);
    const cancelTimeout = afterAwake(START_TIMEOUT_MS, () => this.stop(silence));
    return await abortable(greeting, this.ended).finally(cancelTimeout);
  }

  /** Begins a turn. With no `text`, it sends the last request again. Without `shouldQuery`, the model is not asked. */
  say(text: string | undefined, shouldQuery = true): void {
    const message = { role: "user", content: text?.toWellFormed() ?? [] };
    // Unless a message is `client_composed`, `@path` in it inlines any file, and `/word` is a command.
    this.#send({ type: "user", message, parent_tool_use_id: null, client_composed: true, shouldQuery });
  }

  /** Asks it to end the turn. */
  interrupt(): void {
    this.#ask("interrupt");
  }

  /** Lets it end by itself. Only between turns, since it would finish one first. */
  leave(): Promise<void> {
    this.#ended.abort(new AgentError("transient", "Claude Code was closed."));
    this.#child.stdin?.end();
    return this.exited.finally(afterAwake(EXIT_GRACE_MS, () => void this.stop()));
  }

  /** Ends it now. */
  stop(reason: AgentError = new AgentError("transient", "Claude Code was stopped.")): Promise<void> {
    // At once, since the guard must first be woken. It follows up with SIGKILL.
    if (!this.ended.aborted) this.#signalGroup("SIGTERM");
    this.#ended.abort(reason);
    this.#child.stdio?.[3]?.destroy();
    return this.exited;
  }

  #clearUp(reason: AgentError): void {
    this.#ended.abort(reason);
    this.#signalGroup("SIGKILL");
    for (const stream of this.#child.stdio ?? []) stream?.destroy();
  }

  #signalGroup(signal: NodeJS.Signals): void {
    try {
      process.kill(-this.#child.pid!, signal);
    } catch { /* The group is empty, or never began. */ }
  }

  #send(line: object): void {
    if (!this.ended.aborted) this.#child.stdin?.write(`${JSON.stringify(line)}\n`);
  }

  #ask(subtype: string, fields: object = {}): void {
    this.#send({ type: "control_request", request_id: subtype, request: { subtype, ...fields } });
  }

  #receive(line: ClaudeEvent | ControlLine | undefined): void {
    if (!line || this.ended.aborted) return;
    try {
      if (line.type === "control_request") this.#serve(line.request_id, line.request.message);
      else if (line.type !== "control_response") this.listener.event(line);
      else if (line.response.request_id === "initialize") {
        if (line.response.error) throw new AgentError("fatal", `Claude Code refused to start: ${line.response.error}`);
        this.#hasGreeted = true;
        this.#greet?.(line.response.response ?? {});
      }
    } catch (error) {
      // A listener can throw, as on a full disk. That ends this conversation, and not our process.
      void this.stop(error as AgentError);
    }
  }

  #serve(request_id: string, message: McpMessage | undefined): void {
    const respond = (response: object): void =>
      this.#send({ type: "control_response", response: { request_id, ...response } });
    if (!message) return respond({ subtype: "error", error: "Nobody is here to answer." });
    const { id = 0, method, params = {} } = message;
    const answer = (result: object): void =>
      respond({ subtype: "success", response: { mcp_response: { jsonrpc: "2.0", id, result } } });
    if (method === "tools/call") {
      return this.listener.toolCalled({
        id: String(params._meta?.["claudecode/toolUseId"] ?? request_id),
        name: String(params.name),
        input: params.arguments ?? {},
        reply: (texts) => answer({ content: texts.map((text) => ({ type: "text", text })) }),
      });
    }
    if (method !== "initialize") return answer(method === "tools/list" ? { tools: TOOLS } : {});
    const serverInfo = { name: PRODUCT, version: VERSION };
    answer({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo });
  }
}
