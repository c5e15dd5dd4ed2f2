import { performance } from "node:perf_hooks";
import { projectRoot } from "../git/project.ts";
import { type Sandboxer, sandboxProblem } from "./command.ts";
import { findHidden, type Hidden } from "./hidden.ts";
import { type Access, confine, type Confinement } from "./profile.ts";
import { Scratch } from "./scratch.ts";

/** A secret may appear during a run, so the search is repeated: this often, unless it is slow. */
const SEARCH_LIFETIME_MS = 2000;
const LIFETIME_PER_SEARCH_MS = 100;

/** Gives the agents of one run their sandboxes. */
export class Confiner {
  readonly #root: string;
  readonly #proofs = new Map<string, Promise<string | undefined>>();
  #search: Promise<Hidden> | undefined;

  /** @param logFolders Where Codex's config has moved its databases and logs. */
  constructor(private readonly cwd: string, readonly codex: Sandboxer, private readonly logFolders: string[]) {
    this.#root = projectRoot(cwd);
  }

  /** Calls `use` with a sandbox for `access`, whose scratch space goes afterwards. */
  async within<T>(access: Access, use: (confinement: Confinement) => Promise<T>): Promise<T> {
    const { confinement, scratch } = await this.confine(access);
    return await use(confinement).finally(() => scratch.remove());
  }

  /** A sandbox for `access`, its scratch space, which the caller removes, and each way in which it hides too little. */
  async confine(access: Access): Promise<{ confinement: Confinement; scratch: Scratch; gaps: string[] }> {
    const { cwd, codex: { env } } = this;
    const hidden = await (this.#search ??= this.#searchAnew());
    const scratch = new Scratch(env);
    try {
      return { confinement: confine(access, scratch, { cwd, hidden, env }), scratch, gaps: [...hidden.gaps] };
    } catch (error) {
      await scratch.remove();
      throw error;
    }
  }

  /** Why commands cannot run under `confinement`. It is tried once for each kind of sandbox, or `again` in doubt. */
  problemWith(confinement: Confinement, { again = false } = {}): Promise<string | undefined> {
    if (again) return sandboxProblem(this.codex, confinement);
    const kind = [confinement.canWrite, confinement.worktree !== undefined, confinement.hiddenSettings].join();
    const proof = this.#proofs.get(kind) ?? sandboxProblem(this.codex, confinement);
    this.#proofs.set(kind, proof);
    // The user may mend it before a retry.
    return proof.then((problem) => (problem && this.#proofs.delete(kind), problem));
  }

  async #searchAnew(): Promise<Hidden> {
    const startedAt = performance.now();
    try {
      return await findHidden(this.#root, this.codex.env, this.logFolders);
    } finally {
      const lifetimeMs = Math.max(SEARCH_LIFETIME_MS, (performance.now() - startedAt) * LIFETIME_PER_SEARCH_MS);
      setTimeout(() => this.#search = undefined, lifetimeMs).unref();
    }
  }
}
