// Codex continues an active Goal as soon as a turn ends, so one that can only wait for a job is paused until it ends.
import { hashJson } from "../../base/hash.ts";
import { withLock } from "../../base/lock.ts";
import { RpcError } from "../../codex/client.ts";
import { isAwaited, type Job, type PausedGoal, readRelayRecord, type RelayRecord } from "../record/record.ts";
import { apply, updateRecord } from "../record/store.ts";
import { goalLock } from "../record/thread-index.ts";
import { type Goal, type RelayClient, startLeanServer } from "./connect.ts";

const digestOf = ({ objective, tokenBudget }: Goal): string => hashJson([objective, tokenBudget]);

/** Never through the daemon, which would begin a continuation ahead of the notice, in ignorance of the job's end. */
function withGoal<T>(record: RelayRecord, use: (goal: Goal | null, client: RelayClient) => Promise<T>): Promise<T> {
  const threadId = record.ownerThreadId!;
  return withLock(goalLock(threadId), async () => {
    const client = await startLeanServer(record);
    try {
      const { goal } = await client.request("thread/goal/get", { threadId }).catch((error) => {
        if (error instanceof RpcError && /not found/i.test(error.message)) return { goal: null };
        throw error;
      });
      return await use(goal, client);
    } finally {
      client.end("The Goal has been dealt with.");
    }
  });
}

async function setStatus(client: RelayClient, record: RelayRecord, status: "active" | "paused"): Promise<Goal> {
  const params = { threadId: record.ownerThreadId!, status, origin: "automatic" } as const;
  return (await client.request("thread/goal/set", params)).goal;
}

/** Pauses the Goal of these jobs' owner until one of them ends. Resolves with those that it now waits for. */
export function pauseGoal(jobs: Job[]): Promise<RelayRecord[]> {
  return withGoal(jobs[0]!.record, async (goal, client) => {
    // A model that can only wait may call its Goal blocked, which no notice would undo.
    if (goal?.status !== "active" && goal?.status !== "blocked") return [];
    const note = async (updatedAt: number | null, isDue: (record: RelayRecord) => unknown): Promise<RelayRecord[]> => {
      const pausedGoal = { createdAt: goal.createdAt, updatedAt, digest: digestOf(goal) };
      const records = await Promise.all(jobs.map(({ directory }) => {
        return updateRecord(directory, (record) => isDue(record) ? { ...record, pausedGoal } : undefined);
      }));
      return records.filter((record) => record !== undefined);
    };
    // Noted first, so that neither a kill nor a job that ends just now leaves the Goal paused for good.
    const [waiting] = await note(null, isAwaited);
    if (!waiting) return [];
    const { updatedAt } = await setStatus(client, waiting, "paused");
    return await note(updatedAt, ({ pausedGoal }) => pausedGoal);
  });
}

function isAsLeft(goal: Goal, { createdAt, updatedAt, digest }: PausedGoal): boolean {
  return goal.status === "paused" && goal.createdAt === createdAt && goal.updatedAt === (updatedAt ?? goal.updatedAt) &&
    digestOf(goal) === digest;
}

/**
 * Makes active the Goal that was paused for a job that has now ended, unless someone has changed it since. If Codex
 * does not answer, the record stays as it is, for the next hook or command to try again.
 */
export async function releaseGoal({ directory, record }: Job): Promise<void> {
  await withGoal(record, async (goal, client) => {
    const left = readRelayRecord(directory)?.pausedGoal;
    const isResumed = Boolean(goal && left && isAsLeft(goal, left));
    if (isResumed) await setStatus(client, record, "active");
    await apply(directory, { type: "goal_released", isResumed });
  }).catch(() => {});
}
