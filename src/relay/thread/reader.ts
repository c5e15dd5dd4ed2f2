import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import type { RelayRecord } from "../record/record.ts";
import { isOn, limit } from "../variables.ts";
import { connectForQuestions, type RelayClient, type Turn } from "./connect.ts";
import { findRollout, type ThreadFacts, threadInRollout, type TurnFacts, turnsInRollout } from "./rollout.ts";

const RECENT_TURNS = 10;
const LONGEST_TURN_POLL_MS = 1000;

function factsOf({ id, status, completedAt }: Turn): TurnFacts {
  if (status === "completed") return { id, state: "completed" };
  return { id, state: status !== "failed" && !completedAt ? "running" : "aborted" };
}

/** Looks at a thread without touching it. It asks an app-server, and reads rollouts once that has failed. */
export class ThreadReader {
  #client: Promise<RelayClient | undefined> | undefined;

  constructor(private readonly record: RelayRecord, readonly threadId: string) {}

  /** What is known of this thread, or of another, such as its parent. */
  describe(threadId: string = this.threadId): Promise<ThreadFacts | undefined> {
    return this.#read(
      threadId,
      async (client) => (await client.request("thread/read", { threadId })).thread,
      (rollout) => threadInRollout(rollout, threadId),
    );
  }

  /** Whether the latest turn has ended, be it by an interrupt. */
  async isIdle(): Promise<boolean> {
    return isOn(process.env, "SKIP_SESSION_IDLE_CHECK") || await this.#endedTurn() !== undefined;
  }

  /** Whether the thread is idle, and no other turn has begun a moment later. */
  async isSettled(): Promise<boolean> {
    if (isOn(process.env, "SKIP_SESSION_IDLE_CHECK")) return true;
    const turnId = await this.#endedTurn();
    if (!turnId) return false;
    await sleep(limit(process.env, "IDLE_SETTLE_MS"));
    return await this.#endedTurn() === turnId;
  }

  /** Whether that turn completes within the turn timeout. */
  async completes(turnId: string): Promise<boolean> {
    const deadline = Date.now() + limit(process.env, "TURN_TIMEOUT_MS");
    for (let pauseMs = 50; Date.now() < deadline; pauseMs = Math.min(pauseMs * 2, LONGEST_TURN_POLL_MS)) {
      await sleep(pauseMs);
      const state = (await this.#turns())?.find(({ id }) => id === turnId)?.state ?? "running";
      if (state !== "running") return state === "completed";
    }
    return false;
  }

  /** Lets go of the app-server. From here on, rollouts are read. */
  async close(): Promise<void> {
    (await this.#client)?.end("The relay has no more questions.");
    this.#client = Promise.resolve(undefined);
  }

  async #endedTurn(): Promise<string | undefined> {
    const latest = (await this.#turns())?.[0];
    return latest?.state === "running" ? undefined : latest?.id;
  }

  #turns(): Promise<TurnFacts[] | undefined> {
    const params = { threadId: this.threadId, limit: RECENT_TURNS, itemsView: "notLoaded" } as const;
    return this.#read(
      this.threadId,
      async (client) => (await client.request("thread/turns/list", params)).data.map(factsOf),
      turnsInRollout,
    );
  }

  async #read<T>(
    threadId: string,
    ask: (client: RelayClient) => Promise<T>,
    read: (rollout: string) => T,
  ): Promise<T | undefined> {
    const client = await (this.#client ??= connectForQuestions(this.record).catch(() => undefined));
    const answer = client && await ask(client).catch(() => this.close());
    if (answer) return answer;
    const rollout = findRollout(this.record.codexHome, threadId);
    return rollout === undefined ? undefined : read(rollout);
  }
}
