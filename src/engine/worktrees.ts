// The directories of an attempt's worktrees. The journal says what state each must have; this brings it there.
import { join, resolve } from "node:path";
import { grouped } from "../base/async.ts";
import { isRetryable, WorkflowError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { reachable } from "../base/paths.ts";
import { PRODUCT } from "../base/product.ts";
import { preview, shellCommand, slugOf } from "../base/text.ts";
import { type Fact, isFailure } from "../journal/entries.ts";
import { attemptFiles, objectStoreOf } from "../journal/layout.ts";
import type { Step } from "../journal/state.ts";
import { checkpointKey } from "../journal/worktrees.ts";
import type { Checkpoint, Worktree } from "../workspace/worktree/record.ts";
import { capabilitiesOf } from "./agent/profile.ts";
import type { Context } from "./context.ts";
import type { Claim } from "./turns.ts";

const SETUP_TIMEOUT_MS = 60 * 60_000;

type Tools = typeof import("../workspace/worktree/worktree.ts");

/** Where a step works. */
export interface Workplace {
  cwd: string;
  worktree?: string;
  openFolders?: string[];
}

function tools(): Promise<Tools> {
  return import("../workspace/worktree/worktree.ts");
}

/** What a step that works in a named worktree takes turns for. */
export function worktreeClaim(name: string, isShared = false): Claim {
  return { resource: `worktree ${name}`, isShared };
}

/** The worktrees of one attempt. */
export class Worktrees {
  /** The named ones that may have a directory, with the state that it is known to have. */
  readonly #open = new Map<string, Checkpoint | undefined>();
  readonly #waiting: { name: string; proceed(): void }[] = [];
  readonly #leaving = new Set<string>();
  /** Work on one directory never overlaps. */
  readonly #work = new Map<string, Promise<unknown>>();
  readonly #notice = (message: string): void => this.context().note({ kind: "notice", message });
  readonly #base = grouped(async () => {
    const { runtime: { cwd }, run: { attempt: { start } } } = this.context();
    return (await tools()).makeBase(cwd, objectStoreOf(start.firstRunId), this.#notice);
  });

  constructor(private readonly context: () => Context) {}

  /** Calls `proceed` once a step may use this worktree, and says whether that has begun, so that it is finished first. */
  reserve(name: string | undefined, proceed: (hasBegun: boolean) => void): void {
    if (name === undefined || this.context().isPretence) return proceed(false);
    if (this.#open.has(name)) return proceed(true);
    this.#waiting.push({ name, proceed: () => proceed(false) });
    this.admit();
  }

  /** Lets waiting steps open worktrees. Kept ones make room; idle ones cannot, since their ignored files would be lost. */
  admit(): void {
    const { slots, turns, run: { attempt }, track, signal } = this.context();
    const limit = 2 * slots.max;
    while (this.#waiting.length && !signal.aborted) {
      const { name, proceed } = this.#waiting[0]!;
      if (!this.#open.has(name) && this.#open.size + this.#leaving.size >= limit) {
        const idle = [...this.#open.keys()].filter((one) => !turns.isWanted(worktreeClaim(one).resource));
        const kept = idle.find((one) => attempt.worktrees.get(one)?.verdict === "kept");
        if (kept) track(this.remove(kept));
        if (this.#leaving.size || this.#open.size - idle.length >= limit) return;
      }
      this.#waiting.shift();
      if (!this.#open.has(name)) this.#open.set(name, undefined);
      proceed();
    }
  }

  /** Readies the directory in which a step works. `canWrite` is false for one that is read-only, or lacks the grant. */
  async enter(step: Step, canWrite: boolean): Promise<Workplace> {
    const { runtime, isPretence } = this.context();
    const name = step.place?.name;
    if (isPretence || (name === undefined && !step.agent?.semanticOpts.isolation)) return { cwd: runtime.cwd };
    const worktree =
      await (name === undefined ? this.#enterOwn(step) : this.#inTurn(name, () => this.#enterNamed(name, step)));
    if (canWrite && name !== undefined) this.#open.set(name, undefined);
    const mayOpen = !canWrite && name !== undefined && runtime.grants.agentFileWrite !== "disabled";
    const openFolders = mayOpen ? await (await tools()).ignoredFolders(worktree) : undefined;
    return { cwd: worktree.agentCwd, worktree: worktree.path, openFolders };
  }

  /** What a step has left in its worktree. */
  async inspect(step: Step): Promise<Pick<Fact<"workflow.call.settled">, "worktreeFate" | "checkpoint">> {
    const { run, options } = this.context();
    const { ending, hasWork, place } = step;
    const named = place && run.namedWorktrees.get(place.name);
    if (named?.holder === step && ending) {
      const checkpoint = await (await tools()).captureState(named.worktree, this.#notice);
      this.#open.set(place!.name, checkpoint);
      return { checkpoint };
    }
    if (!step.worktree) return {};
    // When in doubt, keep it: it may hold paid work.
    const contents = await (await tools()).contentsOf(step.worktree.worktree).catch(() => "changes");
    if (contents === "changes") return { worktreeFate: "changed" };
    const isUnfinished = !ending || isFailure(ending) &&
        (isRetryable(ending.reason) || ending.overBudget || (hasWork && ending.reason !== "workflow_agent_skipped"));
    if (isUnfinished) return { worktreeFate: "unfinished" };
    if (options.worktreeRetention === "preserve-all") return { worktreeFate: "preserve_all" };
    return { worktreeFate: contents === "ignored" ? "ignored_only" : "removed" };
  }

  /** Removes an agent's own worktree if that holds nothing. Its ending must be on disk, or a resume would continue there. */
  async release({ worktree: own }: Step): Promise<void> {
    if (own?.fate !== "removed" && own?.fate !== "ignored_only") return;
    await (await tools()).removeWorktree(own.worktree).catch(() =>
      this.#notice(`Could not remove ${own.worktree.path}.`)
    );
  }

  /** Removes the directory of a named worktree, whose state stays in the store. */
  async remove(name: string): Promise<void> {
    const { run, threads } = this.context();
    this.#open.delete(name);
    this.#leaving.add(name);
    try {
      await this.#inTurn(name, async () => {
        const [{ worktreeExists, captureState, removeWorktree }, named] = [await tools(), run.namedWorktrees.get(name)];
        await threads.closeIn(name);
        if (named && worktreeExists(named.worktree)) await this.#giveUp(name, await captureState(named.worktree));
        if (named) await removeWorktree(named.worktree);
      });
    } finally {
      this.#leaving.delete(name);
    }
    this.admit();
  }

  /** Once the script has returned, removes the directories that hold no change. */
  async removeUnchanged(): Promise<void> {
    const { run: { attempt, namedWorktrees }, options } = this.context();
    if (options.worktreeRetention === "preserve-all") return;
    const isUnchanged = (name: string): boolean =>
      [undefined, namedWorktrees.get(name)?.worktree.start?.tree]
        .includes(attempt.worktrees.get(name)?.checkpoint?.tree);
    await Promise.all([...this.#open.keys()].filter(isUnchanged).map((name) => this.remove(name)));
  }

  #inTurn<T>(name: string, work: () => Promise<T>): Promise<T> {
    const done = (this.#work.get(name) ?? Promise.resolve()).then(work);
    this.#work.set(name, done.catch(() => {}));
    return done;
  }

  async #newWorktree(folder: string): Promise<Worktree> {
    const { run: { directories } } = this.context();
    return (await tools()).worktreeAt(join(attemptFiles(directories[0]!).worktrees, folder), await this.#base());
  }

  /** An agent that carries on does so in the worktree where it began. */
  async #enterOwn(step: Step): Promise<Worktree> {
    const { store } = this.context();
    if (step.worktree) return step.worktree.worktree;
    const worktree = await this.#newWorktree(step.agent!.agentId);
    await this.#makeDirectory(worktree, worktree.start!);
    store.append({ kind: "workflow.agent.worktree", agentCallKey: step.key, worktree });
    await store.sync();
    return worktree;
  }

  async #enterNamed(name: string, step: Step): Promise<Worktree> {
    const [{ run, store }, { worktreeExists, captureState, restoreState }] = [this.context(), await tools()];
    if (!run.namedWorktrees.has(name)) {
      const worktree = await this.#newWorktree(`${slugOf(name)}-${sha256(name).slice(-8)}`);
      store.append({ kind: "workflow.worktree.made", name, worktree });
      await store.sync();
    }
    const { worktree, holder } = run.namedWorktrees.get(name)!;
    // A step that is tried again carries on from what it left.
    const wanted = step.checkpoint ?? run.attempt.worktrees.get(name)!.checkpoint ?? worktree.start!;
    if (!worktreeExists(worktree)) await this.#makeDirectory(worktree, wanted);
    else if (holder === step) return worktree;
    else {
      const now = this.#open.get(name) ?? await captureState(worktree);
      if (checkpointKey(now) !== checkpointKey(wanted)) {
        await this.#giveUp(name, now);
        await restoreState(worktree, now, wanted);
      }
    }
    this.#open.set(name, wanted);
    return worktree;
  }

  /** Journals that a directory is about to lose the state `now`, and names that if the journal does not have it. */
  async #giveUp(name: string, now: Checkpoint): Promise<void> {
    const { run, store } = this.context();
    const named = run.namedWorktrees.get(name)!;
    const saved = named.known.has(checkpointKey(now)) ? undefined : now;
    if (!saved && !named.holder) return;
    store.append({ kind: "workflow.worktree.left", name, saved });
    await store.sync();
    const command = shellCommand([
      PRODUCT,
      "worktrees",
      "diff",
      run.attempt.start.runId,
      `${name}@${named.saved.length}`,
    ]);
    if (saved) this.#notice(`The worktree ${name} had changes that no finished step made. They are saved: ${command}`);
  }

  async #makeDirectory(worktree: Worktree, checkpoint: Checkpoint): Promise<void> {
    const { runtime: { cwd, grants }, options: { worktreeSetup: command }, exec, signal, stop } = this.context();
    const { makeDirectory, captureState, restoreState } = await tools();
    const setUp = async (): Promise<void> => {
      const place = { cwd: worktree.agentCwd, worktree: worktree.path };
      const spec = { command, ...place, capabilities: capabilitiesOf(grants, true), timeoutMs: SETUP_TIMEOUT_MS };
      const { ok, exitCode, stdout, stderr } = await exec(spec, signal, this.#notice);
      if (!ok) {
        const said = preview(`${stdout}\n${stderr}`.slice(-1500), 1500);
        const message = `--worktree-setup ${
          exitCode === null ? "timed out" : `ended with ${exitCode}`
        }. Mend it, and resume: ${said}`;
        stop(new WorkflowError("workflow_input_invalid", message));
        signal.throwIfAborted();
      }
      const now = await captureState(worktree);
      if (now.tree === checkpoint.tree) return;
      this.#notice(
        "--worktree-setup changed files that git does not ignore. That was undone, so that it is no part of a change.",
      );
      await restoreState(worktree, now, checkpoint);
    };
    const granted = reachable((grants.agentRead ?? []).map((path) => resolve(cwd, path)));
    await makeDirectory(worktree, checkpoint, { granted, notice: this.#notice, setUp: command ? setUp : undefined });
  }
}
