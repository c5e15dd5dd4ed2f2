// The one list of what no model may see. An agent's sandbox denies it, and our own readers of a project leave it out.
import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import process from "node:process";
import { scratchRoot, stateRoot, userHome, worktreesRoot } from "../base/homes.ts";
import { entriesOf, isWithin, reachable, real } from "../base/paths.ts";
import { isSecretPath } from "../base/secret-files.ts";
import { isHarmlessDotenv } from "./dotenv.ts";
import { type GitConfig, readGitConfig } from "./git-config.ts";
import { findProjectSecrets } from "./project-secrets.ts";
import { findStores } from "./stores.ts";
import { withShell } from "./variables.ts";

/** Each denied path slows every command, so a directory that is denied piece by piece gives at most this many. */
const MAX_PIECES = 200;

/** What is hidden from whoever works in one project. */
export class Hidden {
  readonly #stores: string[];
  readonly #expected: string[];
  readonly #inProject: Set<string>;
  /** What the user must hear: each way in which the list is incomplete. */
  readonly gaps: Set<string> = new Set();

  constructor(
    readonly root: string,
    private readonly env: NodeJS.ProcessEnv,
    readonly gitConfig: GitConfig,
    found: string[],
    expected: string[],
  ) {
    this.#stores = found;
    this.#expected = expected;
    this.#inProject = new Set(this.pathsFor());
  }

  /** Whether the file at this real path, which need not exist, is hidden or is to be treated so by its name. */
  has(path: string): boolean {
    return isSecretPath(path.replaceAll(sep, "/")) || this.covers(path);
  }

  /** Whether this real path is on the list, or lies under one that is. */
  covers(path: string): boolean {
    return isUnderAny(path, this.#inProject);
  }

  /** The hidden files in the project, from `cwd`, less the `granted` ones. Git's have copies, so they are not missed. */
  filesInProject(cwd: string, granted: string[] = []): string[] {
    const isListed = (path: string): boolean => isWithin(path, this.root) && isSecretPath(path.replaceAll(sep, "/"));
    return this.#stores.filter((path) => isListed(path) && !granted.some((open) => isWithin(path, open))).map((path) =>
      relative(cwd, path)
    );
  }

  /**
   * What an agent may not read, in the project or in a `worktree` of it, when the user has `granted` some real paths.
   * Some may not exist. None lies in another, which Codex refuses.
   */
  pathsFor(worktree?: string, granted: string[] = []): string[] {
    const { root } = this;
    const shared = real(worktreesRoot(this.env));
    // Worktrees come and go all the time, and a command fails if a denied path goes while it starts.
    const open = [root, join(root, ".git"), ...worktree ? [isWithin(worktree, shared) ? shared : worktree] : []];
    // Only Linux can open one scratch space under a denied directory.
    if (process.platform !== "linux") open.push(real(scratchRoot(this.env)));
    const isWithheld = (path: string): boolean => !granted.some((folder) => isWithin(path, folder));
    const paths = [
      // The first run creates the state root only after the search.
      ...reachable([stateRoot(this.env), scratchRoot(this.env)]).flatMap((path) => this.#allBut(path, open)),
      ...this.#stores.filter(isWithheld).flatMap((path) => this.#allBut(path, [...open, ...granted])),
    ];
    const copies = worktree ? paths.filter((path) => isWithin(path, root)) : [];
    const all = new Set([
      ...paths,
      // A link in a worktree is left alone: an agent may have aimed it anywhere.
      ...copies.map((path) => join(worktree!, relative(root, path))).filter((copy) =>
        reachable([copy])[0] === copy && !isHarmlessDotenv(copy)
      ),
      ...this.#expected.filter((path) => !existsSync(path) && isWithheld(path)),
    ]);
    return [...all].filter((path) => !isUnderAny(dirname(path), all));
  }

  /** `path`, or all that is in it apart from the `open` paths. */
  #allBut(path: string, open: string[]): string[] {
    const leadsToOpen = (candidate: string): boolean => open.some((inner) => isWithin(inner, candidate));
    if (open.includes(path)) return [];
    if (!leadsToOpen(path)) return [path];
    const children = entriesOf(path).flatMap((entry) => entry.isSymbolicLink() ? [] : [join(path, entry.name)]);
    const others = children.filter((child) => !leadsToOpen(child));
    if (others.length > MAX_PIECES) {
      this.gaps.add(`Agents work under ${path}, so only ${MAX_PIECES} of its other entries are hidden from them.`);
    }
    return [
      ...others.slice(0, MAX_PIECES),
      ...children.filter(leadsToOpen).flatMap((child) => this.#allBut(child, open)),
    ];
  }
}

function isUnderAny(path: string, paths: Set<string>): boolean {
  return paths.has(path) || (dirname(path) !== path && isUnderAny(dirname(path), paths));
}

/** Looks over the project whose top is the real path `root`, and the stores of the user whose environment `env` is. */
export async function findHidden(root: string, env = process.env, logFolders: string[] = []): Promise<Hidden> {
  const readingGit = readGitConfig(root, env);
  const home = real(userHome(env));
  const { paths, expected } = findStores(withShell(env), logFolders);
  // A link may lead to /dev/null, to a socket or back to the home, and denying any of those would break commands.
  const isStore = (path: string): boolean => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats !== undefined && (stats.isFile() || stats.isDirectory()) && !isWithin(home, path);
  };
  const stores = reachable(paths).filter(isStore);
  const { files, limit } = await findProjectSecrets(root, [...stores, real(stateRoot(env))]);
  const gitConfig = await readingGit;
  const others = reachable([join(home, ".env"), ...gitConfig.secretFiles]).filter((path) => statSync(path).isFile());
  const hidden = new Hidden(root, env, gitConfig, [...new Set([...stores, ...files, ...others])], expected);
  if (limit) {
    hidden.gaps.add(
      `The search for secrets in ${root} stopped at its limit of ${limit}, so agents can read any others. ` +
        "Move them out, or run in a smaller project.",
    );
  }
  return hidden;
}
