import { Buffer } from "node:buffer";
import { spawn, spawnSync } from "node:child_process";
import { devNull } from "node:os";
import process from "node:process";
import type { Readable } from "node:stream";
import { hasCode, messageOf, UserError } from "../base/errors.ts";
import { fromPathAlone } from "../base/paths.ts";
import { preview } from "../base/text.ts";

/** Where git runs, and on what. */
export interface GitPlace {
  directory: string;
  /** Makes `directory` the work tree of this git directory, whatever a `.git` inside it says. */
  gitDirectory?: string;
  /** An index to use in place of the checkout's own. */
  indexFile?: string;
  /** Where objects are stored, in place of the repository's own. */
  objects?: string;
  variables?: NodeJS.ProcessEnv;
  /** More `name=value` settings. */
  config?: string[];
  /** Forbids the fetch that a partial clone makes for a missing object. */
  isOffline?: boolean;
  timeoutMs?: number;
}

/** Git could not start, or ended with an error. */
export class GitError extends UserError {
  /** @param status The exit status; null when git did not start or was killed. */
  constructor(message: string, readonly status: number | null) {
    super(message);
  }
}

const NOT_FOUND = "is not installed, or not on PATH";

// Callers use plumbing commands, which ignore most settings. These are the ones that still reach them.
const CONFIG = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=",
  "core.bigFileThreshold=512m",
  "core.ignoreStat=false",
  "core.longpaths=true",
  "core.quotePath=false",
  "core.safecrlf=false",
  "core.splitIndex=false",
  "color.ui=false",
  "diff.suppressBlankEmpty=false",
  "diff.indentHeuristic=true",
  "diff.renameLimit=5000",
  "safe.bareRepository=explicit",
  "submodule.recurse=false",
];

// These say where git and its settings are (`safe.directory` among them) and how far up a repository may be.
const KEPT_VARIABLES = /^GIT_(EXEC_PATH|CEILING_DIRECTORIES|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+))$/;

function environment({ indexFile, objects, variables, isOffline }: GitPlace): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_/i.test(name) || KEPT_VARIABLES.test(name));
  return {
    ...Object.fromEntries(inherited),
    ...(indexFile === undefined ? {} : { GIT_INDEX_FILE: indexFile }),
    ...(objects === undefined ? {} : { GIT_OBJECT_DIRECTORY: objects }),
    ...variables,
    ...(isOffline ? { GIT_ALLOW_PROTOCOL: "none" } : {}),
    GIT_LITERAL_PATHSPECS: "1",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
    LC_ALL: "C",
  };
}

interface RunningGit {
  stdout: Readable;
  /** Resolves, never rejects, once git has ended. */
  failure: Promise<GitError | undefined>;
}

function argumentsFor(place: GitPlace, args: string[]): string[] {
  const settings = [...CONFIG, ...place.config ?? []].flatMap((setting) => ["-c", setting]);
  const pinned = place.gitDirectory === undefined ? [] : [`--git-dir=${place.gitDirectory}`, "--work-tree=."];
  // `-C`, not `cwd`: a relative entry in PATH must not find a `git` inside the directory.
  return ["-C", place.directory, ...pinned, ...settings, ...args];
}

function start(place: GitPlace, args: string[], input: string | Uint8Array = ""): RunningGit {
  const program = fromPathAlone("git");
  if (!program) throw new GitError(`git ${NOT_FOUND}`, null);
  const options = { env: environment(place), timeout: place.timeoutMs, windowsHide: true };
  const child = spawn(program, argumentsFor(place, args), options);
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => stderr = (stderr + text).slice(-2000));
  // Git may end before it reads its input; its status tells why.
  child.stdin.on("error", () => {}).end(input);
  const failure = new Promise<GitError | undefined>((resolve) => {
    child.on("error", (error) => {
      const problem = hasCode(error, "ENOENT") ? NOT_FOUND : `failed: ${messageOf(error)}`;
      resolve(new GitError(`git ${problem}`, null));
    });
    child.on("close", (status, signal) => {
      const cause = preview(stderr, 600) || `it ended with ${signal ?? status}`;
      resolve(status === 0 ? undefined : new GitError(`git ${args[0]} failed in ${place.directory}: ${cause}`, status));
    });
  });
  return { stdout: child.stdout, failure };
}

/** Runs git and resolves with the bytes that it printed. */
export async function gitBytes(place: GitPlace, args: string[], input?: string | Uint8Array): Promise<Buffer> {
  const { stdout, failure } = start(place, args, input);
  const chunks: Buffer[] = [];
  stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
  const error = await failure;
  if (error) throw error;
  return Buffer.concat(chunks);
}

/** Runs git and resolves with its text, without the final line feed. */
export async function git(place: GitPlace, args: string[], input?: string | Uint8Array): Promise<string> {
  return (await gitBytes(place, args, input)).toString().replace(/\n$/, "");
}

/** Like `git`, for a look-up that answers "there is none" with status 1. */
export async function gitLookup(place: GitPlace, args: string[], input?: string): Promise<string | undefined> {
  try {
    return await git(place, args, input);
  } catch (error) {
    if (error instanceof GitError && error.status === 1) return undefined;
    throw error;
  }
}

/** What git prints for a quick question, without the final line feed. Empty if it fails or is not installed. */
export function askGit(place: GitPlace, args: string[]): string {
  const program = fromPathAlone("git");
  const options = { env: environment(place), encoding: "utf8", timeout: 10_000, windowsHide: true } as const;
  // Not `execFileSync`, which throws inside Codex's sandbox although the command has run.
  return program && spawnSync(program, argumentsFor(place, args), options).stdout?.replace(/\n$/, "") || "";
}

/** Runs git and yields its text as it comes. Leaving the loop early closes the pipe, which ends git. */
export async function* streamGit(place: GitPlace, args: string[]): AsyncGenerator<string> {
  const { stdout, failure } = start(place, args);
  try {
    yield* stdout.setEncoding("utf8");
  } finally {
    stdout.destroy();
    await failure;
  }
  const error = await failure;
  if (error) throw error;
}

/** The records of `-z` output. */
export function splitRecords(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** Input for a command that reads `-z` records. */
export function joinRecords(records: readonly string[]): string {
  return records.map((record) => `${record}\0`).join("");
}
