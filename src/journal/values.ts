import { linkSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { PRIVATE_FILE, unlessMissing } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import type { Json } from "../base/json.ts";
import type { Entry, Success } from "./entries.ts";
import { runFiles } from "./layout.ts";
import { Damage } from "./reader.ts";

/** JSON text longer than this is stored beside the journal. */
export const INLINE_LENGTH = 16 * 1024;

const SYNCS_AT_ONCE = 32;

function fileName(hash: string): string {
  return `${hash.replace(/^sha256:|\W/g, "")}.json`;
}

/** Waits until a file, or a directory's list of names, is on disk. */
export async function syncPath(path: string, kind: "file" | "directory"): Promise<void> {
  if (kind === "directory" && process.platform === "win32") return;
  const handle = await open(path, kind === "file" ? "r+" : "r");
  await handle.sync().finally(() => handle.close());
}

/** The JSON text that a run stored under `hash`, checked against it. */
export function readValueText(directory: string, hash: string): string {
  const file = join(runFiles(directory).values, fileName(hash));
  const bytes = unlessMissing(() => readFileSync(file));
  if (!bytes) throw new Damage(file, undefined, "it is missing");
  if (sha256(bytes) !== hash) throw new Damage(file, undefined, "it does not match its hash");
  return bytes.toString();
}

/** The value that a run stored under `hash`. */
export function readValue<T = Json>(directory: string, hash: string): T {
  return JSON.parse(readValueText(directory, hash)) as T;
}

/** The result of a call or a run, wherever it is held. */
export function resultOf(directory: string, success: Success): Json {
  return "resultHash" in success ? readValue(directory, success.resultHash) : success.result;
}

/** The args of a run; undefined if it had none. */
export function argsOf(directory: string, { args, argsHash }: Entry<"workflow.run.started">): Json | undefined {
  return argsHash ? readValue(directory, argsHash) : args;
}

/** Stores the large values of one attempt. */
export class ValueWriter {
  readonly #directory: string;
  readonly #names = new Set<string>();
  readonly #unsynced: string[] = [];

  constructor(runDirectory: string) {
    this.#directory = runFiles(runDirectory).values;
  }

  /** Links an earlier attempt's values into this one, so that each directory stands alone at no cost in space. */
  inherit(sourceDirectory: string, exceptHash: string | undefined): void {
    const source = runFiles(sourceDirectory).values;
    for (const name of readdirSync(source)) {
      if (exceptHash && name === fileName(exceptHash)) continue;
      linkSync(join(source, name), join(this.#directory, name));
    }
  }

  /** Stores JSON text and returns its hash. It is on disk after the next `sync`. */
  put(json: string): string {
    const hash = sha256(json);
    const name = fileName(hash);
    if (this.#names.has(name)) return hash;
    const file = join(this.#directory, name);
    // An inherited file may be a torn write that no entry came to refer to.
    if (unlessMissing(() => readFileSync(file, "utf8")) !== json) {
      writeFileSync(file, json, { mode: PRIVATE_FILE });
      this.#unsynced.push(file);
    }
    this.#names.add(name);
    return hash;
  }

  /** Waits until every value stored so far is on disk. */
  async sync(): Promise<void> {
    const files = this.#unsynced.splice(0);
    if (!files.length) return;
    while (files.length) await Promise.all(files.splice(0, SYNCS_AT_ONCE).map((file) => syncPath(file, "file")));
    await syncPath(this.#directory, "directory");
  }
}
