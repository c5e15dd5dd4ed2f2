import { isCodexId, readRelayRecord, type RelayRecord, type Surface } from "../record/record.ts";
import { addToIndex, updateRecord } from "../record/store.ts";
import { surfaceOfThread } from "../variables.ts";
import { ThreadReader } from "./reader.ts";

const MAX_HOPS = 16;

/** Checks that are under way, by job directory: a short job ends before its check does. */
const checks = new Map<string, Promise<RelayRecord | undefined>>();

/** The topmost ancestor of the reader's thread. A cycle, or too long a chain, leaves the thread its own owner. */
async function findOwner(reader: ThreadReader): Promise<{ threadId: string; surface: Surface }> {
  const own = await reader.describe();
  let [threadId, facts] = [reader.threadId, own];
  for (let hops = 0; isCodexId(facts?.parentThreadId); hops++) {
    if (hops === MAX_HOPS) return { threadId: reader.threadId, surface: surfaceOfThread(own ?? {}) };
    threadId = facts.parentThreadId;
    facts = await reader.describe(threadId);
  }
  return { threadId, surface: surfaceOfThread(facts ?? {}) };
}

async function check(directory: string): Promise<RelayRecord | undefined> {
  const record = readRelayRecord(directory);
  if (!record?.ownerThreadId || record.ownerChecked) return record;
  const reader = new ThreadReader(record, record.ownerThreadId);
  const { threadId, surface } = await findOwner(reader).finally(() => reader.close());
  const updated = await updateRecord(directory, (current) => ({
    ...current,
    ownerThreadId: threadId,
    ownerSurface: current.ownerSurface ?? surface,
    ownerChecked: true,
  }));
  if (updated && threadId !== record.ownerThreadId) addToIndex(threadId, record.id, directory);
  return updated;
}

/** The job's record, once Codex has been asked who owns the job and on which surface. */
export function checkOwner(directory: string): Promise<RelayRecord | undefined> {
  if (!checks.has(directory)) checks.set(directory, check(directory).finally(() => checks.delete(directory)));
  return checks.get(directory)!;
}
