// Codex's own file of a thread. It is read when no app-server answers, and for what only it tells of a running turn.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../base/files.ts";
import { isObject, parseObject } from "../../base/json.ts";
import { offsetOfLast, readLines, sizeOf } from "../../base/lines.ts";
import { unlessDamaged } from "../../base/stored-file.ts";
import { isCodexId } from "../record/record.ts";

const HEAD_BYTES = 256 * 1024;
const TAIL_BYTES = 8 * 1024 * 1024;

/** What the relay needs to know of a thread. */
export interface ThreadFacts {
  originator?: unknown;
  source?: unknown;
  /** Set only for a subagent. */
  parentThreadId?: string | null;
}

/** Where a turn stands. An interrupted turn has ended, but is not completed. */
export interface TurnFacts {
  id: string;
  state: "running" | "completed" | "aborted";
}

const STATE_AFTER = { task_started: "running", task_complete: "completed", turn_aborted: "aborted" } as const;

/** Directories and files are named by date, so the search goes backwards and stops at the first match. */
function findNewest(directory: string, suffix: string): string | undefined {
  const entries = unlessMissing(() => readdirSync(directory, { withFileTypes: true })) ?? [];
  for (const entry of entries.sort((a, b) => a.name < b.name ? 1 : -1)) {
    const path = join(directory, entry.name);
    const found = entry.isDirectory() ? findNewest(path, suffix) : entry.isFile() && path.endsWith(suffix) && path;
    if (found) return found;
  }
}

/** The path of a thread's rollout. */
export function findRollout(codexHome: string, threadId: string): string | undefined {
  return findNewest(join(codexHome, "sessions"), `${threadId}.jsonl`);
}

/** The payloads of one type of line, among the lines that `mentions` matches at one end of the file. */
function payloads(path: string, end: "head" | "tail", type: string, mentions: RegExp): Record<string, unknown>[] {
  const size = sizeOf(path);
  const lines = end === "head"
    ? readLines(path, 0, Math.min(size, HEAD_BYTES))
    : readLines(path, Math.max(0, size - TAIL_BYTES));
  return [...lines].filter(({ text }) => mentions.test(text)).flatMap(({ text }) => {
    // A line does not parse if the window cut it.
    const entry = parseObject(text);
    return entry?.type === type && isObject(entry.payload) ? [entry.payload] : [];
  });
}

/** What a rollout says of its thread. */
export function threadInRollout(path: string, threadId: string): ThreadFacts | undefined {
  const [meta] = payloads(path, "head", "session_meta", /session_meta/);
  if (meta?.id !== threadId) return undefined;
  const { originator, source } = meta;
  const spawn = isObject(source) && isObject(source.subagent) ? source.subagent.thread_spawn : undefined;
  const parents = new Set([meta.parent_thread_id, isObject(spawn) && spawn.parent_thread_id].filter(isCodexId));
  const isSubagent = meta.thread_source === "subagent" || isObject(spawn);
  return { originator, source, parentThreadId: isSubagent && parents.size === 1 ? [...parents][0] : null };
}

/** The latest turns in a rollout, newest first. */
export function turnsInRollout(path: string): TurnFacts[] {
  const turns = new Map<string, TurnFacts>();
  for (const { type, turn_id: id } of payloads(path, "tail", "event_msg", /"task_|"turn_aborted"/).reverse()) {
    if (!isCodexId(id) || turns.has(id) || !Object.hasOwn(STATE_AFTER, String(type))) continue;
    turns.set(id, { id, state: STATE_AFTER[type as keyof typeof STATE_AFTER] });
  }
  return [...turns.values()];
}

/** What a turn has done so far. */
export interface TurnActivity {
  /** Codex began it, to go on with a Goal. */
  isContinuation: boolean;
  /** Its finished items, such as messages, commands and tool calls. */
  items: Record<string, unknown>[];
  /** The arguments, or the code, of the tool calls in the model's latest response that has any. */
  latestCalls: string[];
}

/** The start of the prompt with which Codex continues a Goal. */
const GOAL_PROMPT = /^\s*<codex_internal_context source="goal">/;

/** A line says what it is well within this. */
const LINE_HEAD_LENGTH = 200;
const ACTIVITY = /"type":"(task_started|item_completed|message|(function|custom_tool)_call(_output)?)"/;

const isTurnStart = (line: string): boolean => line.slice(0, LINE_HEAD_LENGTH).includes('"type":"task_started"');

function payloadOf(line: string): Record<string, unknown> {
  const payload = parseObject(line)?.payload;
  return isObject(payload) ? payload : {};
}

/** The last `count` turns, newest first. None when the file cannot be read. */
export function latestActivity(path: string, count = 1): TurnActivity[] {
  const turns: TurnActivity[] = [];
  let isAnswered = false;
  unlessDamaged(() => {
    for (const { text } of readLines(path, offsetOfLast(path, count, isTurnStart))) {
      const type = ACTIVITY.exec(text.slice(0, LINE_HEAD_LENGTH))?.[1];
      if (type === "task_started") turns.unshift({ isContinuation: false, items: [], latestCalls: [] });
      const [turn] = turns;
      if (!turn || !type) continue;
      if (type.endsWith("_output")) {
        isAnswered = true;
        continue;
      }
      const { item, role, content, input, arguments: given } = payloadOf(text);
      if (isObject(item)) turn.items.push(item);
      if (role === "user" && Array.isArray(content)) turn.isContinuation ||= GOAL_PROMPT.test(content[0]?.text);
      if (!type.endsWith("_call")) continue;
      turn.latestCalls = [...isAnswered ? [] : turn.latestCalls, String(input ?? given)];
      isAnswered = false;
    }
  });
  return turns;
}

/** Whether `codex exec` ran the latest turn. It exits when that ends, and would leave a notice unanswered. */
export function isExecTurn(path: string): boolean {
  return unlessDamaged(() => {
    const [start] = readLines(path, offsetOfLast(path, 1, isTurnStart));
    const { turn_attribution: attribution } = payloadOf(start?.text ?? "");
    // A thread can pass between `exec` and other clients, but an older Codex says only which of them began it.
    if (isObject(attribution)) return attribution.turn_trigger === "exec";
    return payloads(path, "head", "session_meta", /session_meta/)[0]?.source === "exec";
  }) ?? false;
}

/** The same, for a thread. */
export function isInExec(codexHome: string, threadId: string): boolean {
  const rollout = findRollout(codexHome, threadId);
  return rollout !== undefined && isExecTurn(rollout);
}
