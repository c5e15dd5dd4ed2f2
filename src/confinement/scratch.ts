// A private directory for each agent or command. It lies in the state root, where no sandbox can swap it for a link.
import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { makePrivateDirectory, temporaryPath } from "../base/files.ts";
import { scratchRoot } from "../base/homes.ts";
import { abandonedIn, removeTree } from "../base/temporary.ts";
import { shellCommand } from "../base/text.ts";

const START_UP_FILE = ".zshenv";

/** Keeps a shell from the user's start-up files, which could export the secrets again. */
export const NO_START_UP: Record<string, string> = { BASH_ENV: "", ZDOTDIR: "/var/empty" };

let knownShell: string | undefined;

/** The shell that Codex runs commands with. Only `sh` reads no start-up file. */
export function agentShell(): string {
  return knownShell ??= findShell();
}

function findShell(): string {
  try {
    const shell = userInfo().shell ?? "";
    if (/^(sh|zsh|bash)$/.test(basename(shell))) return shell;
  } catch { /* A container may run as a user that has no entry. */ }
  return existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";
}

/** Removes the scratch spaces of processes that were killed. */
export async function sweepScratch(env = process.env): Promise<void> {
  await Promise.allSettled(abandonedIn(scratchRoot(env)).map(removeTree));
}

/** One scratch space. */
export class Scratch {
  /** Real. Codex puts empty `.git` and `.codex` folders in it, so temporary files go one level down. */
  readonly path: string;
  readonly temporary: string;

  constructor(env: NodeJS.ProcessEnv) {
    makePrivateDirectory(scratchRoot(env));
    this.path = temporaryPath(join(realpathSync(scratchRoot(env)), "s"));
    this.temporary = join(this.path, "tmp");
    makePrivateDirectory(this.temporary);
  }

  /** Adds a file, and returns its path. Only for use before any command has run here, which could have planted links. */
  write(name: string, text: string, mode = 0o600): string {
    const path = join(this.path, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode, flag: "wx" });
    return path;
  }

  /**
   * Returns the variables that make bash and zsh begin with `lines`, and with this `TMPDIR`, in place of the user's
   * start-up files. Codex's helper keeps its own records in a command's `TMPDIR` while it is still outside the sandbox,
   * so that is set only inside.
   */
  startUp(lines: string[]): Record<string, string> {
    const own = Object.entries({ ...NO_START_UP, TMPDIR: this.temporary }).map((pair) => pair.join("="));
    const file = this.write(START_UP_FILE, [shellCommand(["export", ...own]), ...lines, ""].join("\n"));
    return { BASH_ENV: file.replace(/[$`\\]/g, "\\$&"), ZDOTDIR: this.path, TMP: this.temporary, TEMP: this.temporary };
  }

  /** Never rejects: what stays is swept once this process has gone. */
  remove(): Promise<void> {
    return removeTree(this.path).catch(() => {});
  }
}
