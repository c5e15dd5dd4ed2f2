import type { Buffer } from "node:buffer";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import process from "node:process";
import type { Writable } from "node:stream";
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
const LAST_WORDS_MS = 200;
const STDERR_CHARACTERS = 4000;

/**
 * Claude Code finishes its turn when its parent dies, and pays for it. Even the end of its input, or SIGTERM, fails a
 * waiting tool call and sets off a request. So its input passes through a shell, which kills the whole group at the end
 * of ours, unless we have first sent a line on the fourth pipe. The outer shell lets go of the output, so that we see
 * Claude Code end, and stays to collect both, since a container may have nobody else who does.
 */
const GUARD = `
exec 4<&0
{ command -p cat <&4; read -r _ <&3 || kill -KILL 0; } 2>/dev/null | "$@" 3<&- 4<&- &
exec >/dev/null 2>&1
wait $!`;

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
  #wasKilled = false;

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
    child.stdout?.on("end", () => this.#endInput());
    this.exited = new Promise<AgentError>((resolve) => {
      child.on("error", ({ message }) => resolve(new AgentError("transient", `Claude Code did not start: ${message}`)));
      child.on("exit", (code, signal) => {
        const finish = (): void => {
          clearTimeout(timer);
          resolve(classifyExit(signal ?? code!, stripVTControlCharacters(stderr), this.#hasGreeted));
        };
        // The pipes close at once unless some descendant holds them.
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
    this.#endInput();
    return this.exited.finally(afterAwake(EXIT_GRACE_MS, () => void this.stop()));
  }

  /** Ends it now. */
  stop(reason: AgentError = new AgentError("transient", "Claude Code was stopped.")): Promise<void> {
    this.#ended.abort(reason);
    this.#killGroup();
    return this.exited;
  }

  #endInput(): void {
    const { stdin, stdio } = this.#child;
    if (!stdin?.writable) return;
    (stdio[3] as Writable).write("\n");
    stdin.end();
  }

  #clearUp(reason: AgentError): void {
    this.#ended.abort(reason);
    this.#killGroup();
    for (const stream of this.#child.stdio ?? []) stream?.destroy();
  }

  /** Only once, since its id may then be given to another. */
  #killGroup(): void {
    try {
      if (!this.#wasKilled) process.kill(-this.#child.pid!, "SIGKILL");
    } catch { /* The group is empty, or never began. */ }
    this.#wasKilled = true;
  }

  #send(line: object): void {
    if (!this.ended.aborted && this.#child.stdin?.writable) this.#child.stdin.write(`${JSON.stringify(line)}\n`);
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
