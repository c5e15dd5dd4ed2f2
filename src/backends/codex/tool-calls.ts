import { resolve } from "node:path";
import type { Json, JsonObject } from "../../base/json.ts";
import { wordsOfLine } from "../../base/shell.ts";
import { preview } from "../../base/text.ts";
import type { ThreadItem } from "../../codex/protocol.ts";
import type { Confinement } from "../../confinement/profile.ts";
import {
  aimsAtProject,
  hiddenFileIn,
  onlyReads,
  refusedHostIn,
  refusedPaths,
  wasKeptFromWriting,
} from "../../confinement/refusals.ts";
import type { AgentObserver, Lack, ToolCall, ToolResult } from "../backend.ts";
import { lackReportedBy } from "../blocked.ts";
import { runningCellIn, textOf } from "./items.ts";

const PATCH_REFUSAL = /patch rejected: writing (is blocked|outside of the project)/;

/** Whether `output` may be the sandbox's own complaint that it could not start. */
function mentionsSandboxFailure(output: string): boolean {
  return /^(bwrap|sandbox-exec): |^error building bubblewrap command|panicked at linux-sandbox/m.test(output);
}

/** What Codex adds to an output, and differs each time. */
const BOOKKEEPING = /^(Wall time|Chunk ID)\b.*|"(chunk_id|wall_time_seconds|session_id)": ?[^,}]+|\bsession ID \S+/gm;

const OUTPUT_CHARACTERS = 2000;
const SUMMARY_CHARACTERS = 500;

/** The script inside Codex's `/bin/bash -c '…'`. */
function scriptOf(commandLine: string): string {
  const [, flag, script, ...more] = wordsOfLine(commandLine);
  return /^-l?c$/.test(flag ?? "") && script && !more.length ? script : commandLine;
}

const SCRIPT_ARGUMENT = /\bcmd["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*)\1/gs;

/** The shell scripts that are written out in a call's arguments or its code-mode JavaScript. */
function scriptsIn(source: string): string[] {
  return [...source.matchAll(SCRIPT_ARGUMENT)]
    .map((match) => match[2]!.replace(/\\(.)/gs, (_, escaped) => escaped === "n" ? "\n" : escaped));
}

function describe(item: ThreadItem): ToolCall | undefined {
  const call = (kind: ToolCall["kind"], summary: string): ToolCall => (
    { id: item.id, kind, summary: preview(summary, SUMMARY_CHARACTERS) }
  );
  switch (item.type) {
    case "commandExecution":
      return call("command", scriptOf(item.command));
    case "fileChange":
      return call("fileChange", item.changes.map(({ path }) => path).join(", "));
    case "mcpToolCall":
      return call("mcp", `${item.server}.${item.tool}`);
    case "webSearch":
      return call("webSearch", item.query);
    case "dynamicToolCall":
      return call("other", `${item.tool} ${JSON.stringify(item.arguments)}`);
  }
}

function outputOf(item: ThreadItem): string {
  if (item.type === "mcpToolCall") return item.error?.message ?? textOf(item.result?.content);
  return item.type === "commandExecution" ? item.aggregatedOutput ?? "" : "";
}

/**
 * Tells an observer of an agent's tool calls. Most arrive as items. But Codex makes no item for a patch that it rejects
 * or for a command that fails on the sandbox, so those are recovered from what the model asked and was told.
 */
export class ToolTracker {
  readonly #running = new Map<string, ToolCall>();
  /** The arguments or code of each model call that has no output yet. */
  readonly #sources = new Map<Json | undefined, { source: string; calledAt: number }>();
  /** What items have accounted for since the model last had no call open. */
  #seen = { items: 0, refusals: 0 };

  /** @param onSandboxDoubt Called when a command seems to have failed because the sandbox did. */
  constructor(
    private readonly observer: AgentObserver,
    private readonly sandbox: Confinement,
    private readonly onSandboxDoubt: () => void,
  ) {}

  itemStarted(item: ThreadItem): void {
    const call = describe(item);
    if (!call) return;
    this.#running.set(call.id, call);
    this.#seen.items++;
    this.observer.toolStarted(call);
  }

  itemCompleted(item: ThreadItem): void {
    const call = describe(item);
    if (!call) return;
    if (!this.#running.has(call.id)) this.itemStarted(item);
    const output = outputOf(item);
    const refused = refusedPaths(output);
    this.#seen.refusals += refused.length;
    const ok = !("status" in item) || item.status === "completed";
    const result: ToolResult = { ...call, ok, output, writeRefused: false };
    if (item.type === "dynamicToolCall") result.lack = lackReportedBy(item.arguments, this.sandbox.hiddenFiles);
    if (item.type === "commandExecution") {
      const script = scriptOf(item.command);
      result.writeRefused = wasKeptFromWriting(script, item.cwd, refused, this.sandbox);
      if (!ok) result.lack = this.#lackIn(script, output);
    }
    this.#finish(result);
  }

  modelCalled({ call_id, name, input, arguments: parameters }: JsonObject): void {
    if (!this.#sources.size) this.#seen = { items: 0, refusals: 0 };
    this.#sources.set(call_id, { source: `${name}(${input ?? parameters})`, calledAt: Date.now() });
  }

  modelWasTold({ call_id, output }: JsonObject): void {
    const { source = "", calledAt = Date.now() } = this.#sources.get(call_id) ?? {};
    this.#sources.delete(call_id);
    const exchange = {
      call: source,
      result: textOf(output).replace(BOOKKEEPING, ""),
      elapsedMs: Date.now() - calledAt,
    };
    if (!runningCellIn(output)) this.observer.exchanged(exchange);
    if (mentionsSandboxFailure(textOf(output))) this.onSandboxDoubt();
    const result = this.#unreported(source, textOf(output));
    if (!result) return;
    const call = { id: String(call_id), kind: result.kind, summary: preview(result.summary, SUMMARY_CHARACTERS) };
    this.observer.toolStarted(call);
    this.#finish({
      ...call,
      ok: false,
      output: textOf(output),
      writeRefused: result.writeRefused,
      lack: this.#lackIn(result.summary, textOf(output)),
    });
  }

  /** Forgets the model's calls that an interrupted turn left without an output. */
  turnStarted(): void {
    this.#sources.clear();
  }

  /** Reports the calls that still run as ended, for a thread that is going away. */
  abandon(): void {
    for (const call of this.#running.values()) this.#finish({ ...call, ok: false, output: "", writeRefused: false });
  }

  #lackIn(script: string, output: string): Lack | undefined {
    const [host, file] = [refusedHostIn(output), hiddenFileIn(script, output, this.sandbox)];
    return host ? { need: "network", target: host } : file ? { need: "file", target: file } : undefined;
  }

  #unreported(source: string, output: string): Pick<ToolResult, "kind" | "summary" | "writeRefused"> | undefined {
    const { cwd, canWrite } = this.sandbox;
    const scripts = scriptsIn(source);
    const isReading = scripts.length > 0 && scripts.every(onlyReads);
    const callsPatchTool = /(^|tools\.)apply_patch\(/.test(source.replace(SCRIPT_ARGUMENT, ""));
    const isPatch = callsPatchTool || (!isReading && source.includes("*** Begin Patch"));
    // Code can catch the rejection and say nothing, but a patch that worked would have made an item.
    if ((callsPatchTool && !canWrite && !this.#seen.items) || (isPatch && PATCH_REFUSAL.test(output))) {
      const paths = [...source.matchAll(/\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)/g)].map((match) => match[1]!);
      const writeRefused = !paths.length || aimsAtProject(paths.map((path) => resolve(cwd, path)), this.sandbox);
      return { kind: "fileChange", summary: paths.join(", ") || "apply_patch", writeRefused };
    }
    // The output so far of a command that still runs is judged when it ends.
    const mayBeRunning = this.#running.size > 0 && (this.#seen.items > 0 || !scripts.length);
    const writeRefused = !mayBeRunning && /exec_command/.test(source) &&
      wasKeptFromWriting(
        scripts.join("\n") || "unknown",
        cwd,
        refusedPaths(output).slice(this.#seen.refusals),
        this.sandbox,
      );
    if (!writeRefused && (this.#seen.items > 0 || !scripts.length)) return undefined;
    return { kind: "command", summary: scripts.join("; ") || "exec_command", writeRefused };
  }

  #finish(result: ToolResult): void {
    this.#running.delete(result.id);
    if (!result.ok && mentionsSandboxFailure(result.output)) this.onSandboxDoubt();
    this.observer.toolFinished({ ...result, output: result.output.slice(-OUTPUT_CHARACTERS) });
  }
}
