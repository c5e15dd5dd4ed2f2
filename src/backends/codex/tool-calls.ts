// Codex does not say when its sandbox refuses a write. These are the signs that can be read from outside.
import process from "node:process";
import type { Json, JsonObject } from "../../base/json.ts";
import { preview } from "../../base/text.ts";
import type { ThreadItem } from "../../codex/protocol.ts";
import type { AgentObserver, ToolCall, ToolResult } from "../backend.ts";
import { textOf } from "./items.ts";

/** What the kernel says to a refused write: bubblewrap mounts read-only, and Seatbelt denies the call. */
const REFUSAL = process.platform === "darwin"
  ? /operation not permitted|read-only file system/gi
  : /read-only file system|\bEROFS\b/gi;
const PATCH_REFUSAL = /patch rejected: writing (is blocked|outside of the project)/;
/** The shell's own scratch file is no change that an agent meant to make. */
const HERE_DOCUMENT = /cannot create temp file for here-document: [\w -]+/g;

const READER = new RegExp(
  "^(cat|head|tail|nl|less|rg|e?grep|ls|wc|cut|tr|uniq|sort|jq|diff|strings|echo|printf|cd|pwd|true|false|exit|" +
    "sed(?!.* (-[a-zA-Z]*i|--in-place))|find(?!.* -(delete|exec))|" +
    "git( --no-pager| -C \\S+)* (show|diff|log|grep|blame|status|ls-files|cat-file))( |$)",
);

/** Whether a shell script only reads and prints, so that any refusal in its output is a quotation. */
export function onlyReads(script: string): boolean {
  const bare = script
    .replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs, (quoted) => quoted.startsWith('"') && /\$\(|`/.test(quoted) ? "`" : "_")
    .replace(/\d?>&\d|[\d&]?> ?\/dev\/null/g, "");
  if (/[>`]|\$\(/.test(bare)) return false;
  return bare.split(/[\n;|&]+/).map((command) => command.trim()).filter(Boolean).every((part) => READER.test(part));
}

/** How many times `output` tells of a refused write. */
function countRefusals(output: string): number {
  return output.replace(HERE_DOCUMENT, "").match(REFUSAL)?.length ?? 0;
}

/** Whether `output` tells of a refused `apply_patch`. */
function mentionsRefusedPatch(output: string): boolean {
  return PATCH_REFUSAL.test(output);
}

/** Whether `output` may be the sandbox's own complaint that it could not start. */
function mentionsSandboxFailure(output: string): boolean {
  return /^(bwrap|sandbox-exec): |^error building bubblewrap command|panicked at linux-sandbox/m.test(output);
}

const OUTPUT_CHARACTERS = 2000;
const SUMMARY_CHARACTERS = 500;

/** The script inside Codex's `/bin/bash -c '…'`. */
function scriptOf(commandLine: string): string {
  const word = commandLine.match(/^\S+ -l?c (.+)$/s)?.[1];
  return word?.replace(
    /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs,
    (_, single, double, escaped) => single ?? escaped ?? double.replace(/\\([\\"$`])/g, "$1"),
  ) ?? commandLine;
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
  readonly #sources = new Map<Json | undefined, string>();
  /** What items have accounted for since the model last had no call open. */
  #seen = { items: 0, refusals: 0 };

  /** @param onSandboxDoubt Called when a command seems to have failed because the sandbox did. */
  constructor(
    private readonly observer: AgentObserver,
    private readonly canWrite: boolean,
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
    const refusals = countRefusals(output);
    this.#seen.refusals += refusals;
    const ok = !("status" in item) || item.status === "completed";
    const writeRefused = item.type === "commandExecution" && refusals > 0 && !onlyReads(scriptOf(item.command));
    this.#finish({ ...call, ok, output, writeRefused });
  }

  modelCalled({ call_id, name, input, arguments: parameters }: JsonObject): void {
    if (!this.#sources.size) this.#seen = { items: 0, refusals: 0 };
    this.#sources.set(call_id, `${name}(${input ?? parameters})`);
  }

  modelWasTold({ call_id, output }: JsonObject): void {
    const source = this.#sources.get(call_id) ?? "";
    this.#sources.delete(call_id);
    if (mentionsSandboxFailure(textOf(output))) this.onSandboxDoubt();
    const result = this.#unreported(source, textOf(output));
    if (!result) return;
    const call = { id: String(call_id), kind: result.kind, summary: preview(result.summary, SUMMARY_CHARACTERS) };
    this.observer.toolStarted(call);
    this.#finish({ ...call, ok: false, output: textOf(output), writeRefused: result.writeRefused });
  }

  /** Forgets the model's calls that an interrupted turn left without an output. */
  turnStarted(): void {
    this.#sources.clear();
  }

  /** Reports the calls that still run as ended, for a thread that is going away. */
  abandon(): void {
    for (const call of this.#running.values()) this.#finish({ ...call, ok: false, output: "", writeRefused: false });
  }

  #unreported(source: string, output: string): Pick<ToolResult, "kind" | "summary" | "writeRefused"> | undefined {
    const scripts = scriptsIn(source);
    const isReading = scripts.length > 0 && scripts.every(onlyReads);
    const callsPatchTool = /(^|tools\.)apply_patch\(/.test(source.replace(SCRIPT_ARGUMENT, ""));
    const isPatch = callsPatchTool || (!isReading && source.includes("*** Begin Patch"));
    // Code can catch the rejection and say nothing, but no patch of a read-only agent can have worked.
    if ((callsPatchTool && !this.canWrite) || (isPatch && mentionsRefusedPatch(output))) {
      const paths = [...source.matchAll(/\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)/g)].map((match) => match[1]);
      return { kind: "fileChange", summary: paths.join(", ") || "apply_patch", writeRefused: true };
    }
    // The output so far of a command that still runs is judged when it ends.
    const mayBeRunning = this.#running.size > 0 && (this.#seen.items > 0 || !scripts.length);
    const writeRefused = !mayBeRunning && !isReading && /exec_command/.test(source) &&
      countRefusals(output) > this.#seen.refusals;
    if (!writeRefused && (this.#seen.items > 0 || !scripts.length)) return undefined;
    return { kind: "command", summary: scripts.join("; ") || "exec_command", writeRefused };
  }

  #finish(result: ToolResult): void {
    this.#running.delete(result.id);
    if (!result.ok && mentionsSandboxFailure(result.output)) this.onSandboxDoubt();
    this.observer.toolFinished({ ...result, output: result.output.slice(-OUTPUT_CHARACTERS) });
  }
}
