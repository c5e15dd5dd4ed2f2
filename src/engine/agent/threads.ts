// Conversations that go on over several calls.
import type { AgentObserver, AgentSession } from "../../backends/backend.ts";
import { invalidInput } from "../../base/errors.ts";
import { hashJson } from "../../base/hash.ts";
import type { Json } from "../../base/json.ts";
import { isFailure } from "../../journal/entries.ts";
import type { Step } from "../../journal/state.ts";
import { readTranscripts, type TranscriptLine } from "../../journal/transcripts.ts";
import { resultText } from "../../journal/values.ts";
import type { AgentOptions } from "../../script/host.ts";
import type { Context } from "../context.ts";

const FIXED = ["provider", "agentType", "worktree", "readOnly"] as const;
const FEWEST_RESTING = 16;
const MOST_RESTING = 64;

/** A session, and whoever hears it now. */
export interface LiveSession {
  session: AgentSession;
  listener: { observer: AgentObserver };
  /** All that it was opened with, which a later call must share in order to go on in it. */
  traits: string;
}

/** One thread of one script. */
export interface NamedThread {
  name: string;
  fixed: Pick<AgentOptions, typeof FIXED[number]>;
  /** The calls that the script has got the endings of. */
  calls: { step: Step; prompt: string }[];
}

/** What stands, in the identity of a thread's next call, for all that came before. */
export function lastOf({ calls }: NamedThread): string | null {
  const { key, transcriptId, ending } = calls.at(-1)?.step ?? {};
  return ending
    ? hashJson([key, transcriptId, isFailure(ending) ? ending.reason : ending.resultHash ?? ending.result])
    : null;
}

/** The threads of one attempt. */
export class Threads {
  readonly #threads = new Map<string, NamedThread>();
  /** Oldest first. */
  readonly #resting = new Map<NamedThread, LiveSession>();
  #earlier: Map<string, TranscriptLine[]> | undefined;

  constructor(private readonly context: () => Context) {}

  /** The thread that a call names. Throws if the call would change what a thread cannot, such as the provider that sees it. */
  of(scope: string, options: AgentOptions): NamedThread {
    const [name, id] = [options.thread!, scope + options.thread];
    const thread = this.#threads.get(id) ?? { name, fixed: { ...options }, calls: [] };
    const changed = FIXED.find((option) => thread.fixed[option] !== options[option]);
    if (changed) {
      const had = JSON.stringify(thread.fixed[changed]) ?? "none";
      throw invalidInput(
        `The thread "${name}" began with ${changed}: ${had}, which cannot change. Give this call another thread.`,
      );
    }
    return this.#threads.set(id, thread).get(id)!;
  }

  /** The thread's session, if that still lives and suits a call with these traits. */
  async take(thread: NamedThread, traits: string): Promise<LiveSession | undefined> {
    const live = this.#resting.get(thread);
    if (live?.traits !== traits) return void await this.#close(thread);
    this.#resting.delete(thread);
    return live;
  }

  /** Ends a session's commands, and keeps it for the thread's next call, which then reads the provider's cache. */
  async rest(thread: NamedThread, live: LiveSession): Promise<void> {
    const most = Math.min(MOST_RESTING, Math.max(FEWEST_RESTING, 2 * this.context().slots.max));
    await live.session.rest!();
    this.#resting.set(thread, live);
    if (this.#resting.size > most) await this.#close(this.#resting.keys().next().value!);
  }

  /** Closes the resting sessions: those in this worktree, or all. */
  async closeIn(worktree?: string): Promise<void> {
    const threads = [...this.#resting.keys()].filter(({ fixed }) =>
      worktree === undefined || fixed.worktree === worktree
    );
    await Promise.all(threads.map((thread) => this.#close(thread)));
  }

  /** What the backend stored of the thread's earlier calls. */
  history({ calls }: NamedThread): Json[] {
    const { run } = this.context();
    const isReplayed = (step: Step): boolean => run.attempt.calls.get(step.key)!.isReplayed;
    const idsOf = (steps: Step[]): string[] => steps.flatMap(({ transcriptId }) => transcriptId ?? []);
    const steps = calls.map(({ step }) => step);
    // In one pass for all threads, where a resume would otherwise read every transcript once for each.
    if (steps.some(isReplayed)) {
      this.#earlier ??= readTranscripts(run, idsOf(run.everyStep.filter(({ agent }) => agent?.semanticOpts.thread)));
    }
    const own = readTranscripts(run, idsOf(steps.filter((step) => !isReplayed(step))));
    return idsOf(steps).flatMap((id) => own.get(id) ?? this.#earlier?.get(id) ?? [])
      .flatMap((line) => line.type === "item" ? [line.item] : []);
  }

  /** The earlier calls as text, for a backend that has no threads of its own. */
  account({ calls }: NamedThread): string {
    const { run } = this.context();
    return calls.map(({ prompt, step: { ending } }) =>
      `Earlier in this conversation you were asked:\n${prompt}\n\n` +
      (isFailure(ending!) ? "You gave no answer.\n\n" : `You answered:\n${resultText(run, ending!)}\n\n`)
    ).join("");
  }

  async #close(thread: NamedThread): Promise<void> {
    const live = this.#resting.get(thread);
    this.#resting.delete(thread);
    await live?.session.close();
  }
}
