import { readFileSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { PRIVATE_FILE, unlessMissing } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import type { Json } from "../base/json.ts";
import type { Fact, Start, Success } from "./entries.ts";
import { attemptFiles } from "./layout.ts";
import { Damage } from "./log.ts";

/** JSON text longer than this is stored beside the journal. */
export const INLINE_LENGTH = 16 * 1024;

const SYNCS_AT_ONCE = 32;

/** The attempts that may hold a value, newest first. */
type Attempts = { directories: string[] };

function fileOf(directory: string, hash: string): string {
  return join(attemptFiles(directory).values, `${hash.replace(/^sha256:|\W/g, "")}.json`);
}

/** Waits until a file, or a directory's list of names, is on disk. */
export async function syncPath(path: string, kind: "file" | "directory"): Promise<void> {
  if (kind === "directory" && process.platform === "win32") return;
  const handle = await open(path, kind === "file" ? "r+" : "r");
  await handle.sync().finally(() => handle.close());
}

function findValue({ directories }: Attempts, hash: string): string | Damage {
  let damage: Damage | undefined;
  for (const file of directories.map((directory) => fileOf(directory, hash))) {
    const bytes = unlessMissing(() => readFileSync(file));
    if (bytes && sha256(bytes) === hash) return bytes.toString();
    if (bytes) damage = new Damage(file, undefined, "it does not match its hash");
  }
  return damage ?? new Damage(fileOf(directories.at(-1)!, hash), undefined, "it is missing");
}

/** The JSON text that a run stored under `hash`, checked against it. */
export function storedText(run: Attempts, hash: string): string {
  const text = findValue(run, hash);
  if (text instanceof Damage) throw text;
  return text;
}

/** The JSON text of a result, wherever it is held. */
export function resultText(run: Attempts, { result, resultHash }: Success): string {
  return resultHash ? storedText(run, resultHash) : JSON.stringify(result ?? null);
}

/** The result of a step or a run. */
export function storedResult(run: Attempts, success: Success): Json {
  return success.resultHash ? JSON.parse(resultText(run, success)) : success.result ?? null;
}

/** The args of an attempt; undefined if it had none. */
export function storedArgs(run: Attempts, { args, argsHash }: Start): Json | undefined {
  return argsHash ? JSON.parse(storedText(run, argsHash)) : args;
}

/** An agent's whole prompt. */
export function storedPrompt(run: Attempts, call: Fact<"workflow.agent.started">): string {
  return call.promptBounded ? JSON.parse(storedText(run, call.promptHash)) : call.prompt;
}

/** Stores those large values of a run's newest attempt that the run does not have yet. */
export class ValueWriter {
  readonly #hashes = new Set<string>();
  readonly #unsynced: string[] = [];

  constructor(private readonly run: Attempts) {}

  /** Stores JSON text and returns its hash. It is on disk after the next `sync`. */
  put(json: string): string {
    const hash = sha256(json);
    if (!this.#hashes.has(hash) && findValue(this.run, hash) !== json) {
      const file = fileOf(this.run.directories[0]!, hash);
      writeFileSync(file, json, { mode: PRIVATE_FILE });
      this.#unsynced.push(file);
    }
    this.#hashes.add(hash);
    return hash;
  }

  /** Whether some value is not yet known to be on disk. */
  get isSyncDue(): boolean {
    return this.#unsynced.length > 0;
  }

  /** Waits until every value stored so far is on disk. */
  async sync(): Promise<void> {
    const files = [...this.#unsynced];
    for (let from = 0; from < files.length; from += SYNCS_AT_ONCE) {
      await Promise.all(files.slice(from, from + SYNCS_AT_ONCE).map((file) => syncPath(file, "file")));
    }
    await syncPath(attemptFiles(this.run.directories[0]!).values, "directory");
    this.#unsynced.splice(0, files.length);
  }
}
