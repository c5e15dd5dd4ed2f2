// How long commands have taken in each project. Only digests are stored, since a command may hold a secret.
import { rmSync, statSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import * as v from "valibot";
import { makePrivateDirectory, writeAtomically } from "../../base/files.ts";
import { hashJson } from "../../base/hash.ts";
import { stateRoot } from "../../base/homes.ts";
import { pathsIn, real } from "../../base/paths.ts";
import type { SimpleCommand } from "../../base/shell.ts";
import { readRecord, TEXT, unlessDamaged } from "../../base/stored-file.ts";
import { holdsRepository, projectDirectories } from "../../git/project.ts";
import { hasEnded, PROCESS_JOB_ID, processesRoot, readProcessRecord } from "../../jobs/process/record.ts";
import { kindOf, LONG_SECONDS } from "./shell/duration.ts";

const MAX_ENTRIES = 2000;
const ABANDONED_MS = 86_400_000;

/** By the digest of a command or a kind, oldest first: `asked`, `brief`, `long`, or the id of the job that will tell. */
const TIMINGS = v.object({ version: v.literal(1), commands: v.record(TEXT, TEXT) });
const START = v.object({ version: v.literal(1), at: v.number() });

const digest = (value: string | string[][]): string => hashJson(value).slice(-16);

function verdictOn(ms: number): "brief" | "long" {
  return ms < LONG_SECONDS * 1000 ? "brief" : "long";
}

/** A job that was stopped, or still runs, has shown only that it is not quick enough to wait for. */
function verdictOnJob(id: string): "brief" | "long" {
  const { started, state } = unlessDamaged(() => readProcessRecord(join(processesRoot(), id))) ?? {};
  if (!started || !state || !hasEnded(state) || state.errorMessage || state.status === "cancelled") return "long";
  return verdictOn(Date.parse(state.completedAt) - Date.parse(started.at));
}

function save(file: string, record: object): void {
  makePrivateDirectory(dirname(file));
  writeAtomically(file, JSON.stringify(record));
}

/** What a project remembers of one shell command. Of two writers at once one may lose, which costs one challenge. */
export class CommandTiming {
  readonly #file: string;
  readonly #entries: Map<string, string>;
  readonly #exact: string;
  readonly #kinds: string[];

  /** @param parts Those of the command that may be long. */
  constructor(cwd: string, parts: SimpleCommand[]) {
    const directory = real(cwd);
    const project = projectDirectories(directory, parse(directory).root).find(holdsRepository) ?? directory;
    this.#file = join(stateRoot(), "timings", `${digest(project)}.json`);
    this.#entries = new Map(Object.entries(unlessDamaged(() => readRecord(this.#file, TIMINGS))?.commands ?? {}));
    this.#exact = digest(parts.map(({ program, args }) => [program, ...args]));
    this.#kinds = parts.map((part) => digest(kindOf(part)));
  }

  #verdict(key: string): string | undefined {
    const entry = this.#entries.get(key);
    return entry && PROCESS_JOB_ID.test(entry) ? verdictOnJob(entry) : entry;
  }

  #store(keys: string[], entry: string): void {
    for (const key of keys) {
      this.#entries.delete(key);
      this.#entries.set(key, entry);
    }
    save(this.#file, { version: 1, commands: Object.fromEntries([...this.#entries].slice(-MAX_ENTRIES)) });
  }

  /** Why it is to be challenged, if it is. What this very command did counts before what its kind did. */
  get doubt(): "new" | "long" | undefined {
    const exact = this.#verdict(this.#exact);
    const verdicts = exact ? [exact] : this.#kinds.map((key) => this.#verdict(key));
    return verdicts.includes("long") ? "long" : verdicts.includes(undefined) ? "new" : undefined;
  }

  /** Notes that it has been challenged. */
  asked(): void {
    this.#store(this.#kinds.filter((key) => !this.#entries.has(key)), "asked");
  }

  /** Notes how long it took. One quick test says nothing for the suite, and a slow line nothing against its quick parts. */
  ran(ms: number): void {
    const verdict = verdictOn(ms);
    const kinds = this.#kinds.filter((key) => this.#verdict(key) !== (verdict === "long" ? "brief" : "long"));
    this.#store([this.#exact, ...verdict === "long" && !kinds.length ? this.#kinds : kinds], verdict);
  }

  /** Notes that it runs as this process job. */
  runsAs(id: string): void {
    this.#store([this.#exact, ...this.#kinds.filter((key) => (this.#verdict(key) ?? "asked") === "asked")], id);
  }
}

/** Notes in `file` that a command starts now. Codex does not report the end of every one, so old notes are swept. */
export function noteStart(file: string): void {
  for (const path of pathsIn(dirname(file))) {
    if (Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > ABANDONED_MS) {
      rmSync(path, { force: true });
    }
  }
  save(file, { version: 1, at: Date.now() });
}

/** The milliseconds since that note, which goes. */
export function takeElapsed(file: string): number | undefined {
  const start = unlessDamaged(() => readRecord(file, START));
  rmSync(file, { force: true });
  return start && Date.now() - start.at;
}
