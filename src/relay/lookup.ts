// Asks Codex what became of a notice. `codex queue` invents its own message ids, so a notice is found by its text.
import { connectForQuestions } from "./connect.ts";
import type { MessageParts, Page, RelayClient } from "./protocol.ts";
import type { RelayRecord, Sent } from "./record.ts";
import { applyToAll, type Job } from "./store.ts";
import { dropIfClosed, openJobs } from "./thread-index.ts";
import type { RelayEvent } from "./transition.ts";

const PAGE_SIZE = 25;
const DONE = "The lookup is over.";

function says(parts: MessageParts | undefined, notice: string): boolean {
  return parts?.length === 1 && parts[0]!.text === notice;
}

async function* paged<Item>(fetch: (cursor: string | null) => Promise<Page<Item>>): AsyncGenerator<Item> {
  let cursor: string | null = null;
  do {
    const page = await fetch(cursor);
    yield* page.data;
    cursor = page.nextCursor;
  } while (cursor);
}

/** `taken` means that Codex began the notice's turn first. */
type Withdrawal = "withdrawn" | "taken" | "absent";

/** Takes the notice out of the thread's queue. */
async function withdraw(client: RelayClient, threadId: string, notice: string): Promise<Withdrawal> {
  const queue = paged((cursor) => client.request("thread/queue/list", { threadId, limit: PAGE_SIZE, cursor }));
  for await (const { id, input } of queue) {
    if (!says(input, notice)) continue;
    const { deleted } = await client.request("thread/queue/delete", { threadId, queuedSubmissionId: id });
    return deleted ? "withdrawn" : "taken";
  }
  return "absent";
}

/** The turn that the notice began, among those since it was sent. */
async function findTurn(client: RelayClient, threadId: string, { notice, at }: Sent): Promise<string | undefined> {
  const sentAt = Math.floor(Date.parse(at) / 1000);
  const params = { threadId, limit: PAGE_SIZE, itemsView: "summary" } as const;
  const turns = paged((cursor) => client.request("thread/turns/list", { ...params, cursor }));
  for await (const { id, items, startedAt } of turns) {
    if (items.some(({ type, content }) => type === "userMessage" && says(content, notice))) return id;
    if (startedAt && startedAt < sentAt) return undefined;
  }
}

async function reclaim(client: RelayClient, threadId: string, sent: Sent): Promise<RelayEvent | undefined> {
  const inQueue = sent.transport === "codex-queue" ? await withdraw(client, threadId, sent.notice) : "absent";
  if (inQueue === "taken") return undefined;
  const turnId = inQueue === "absent" && await findTurn(client, threadId, sent);
  return turnId ? { type: "found_in_turn", turnId } : { type: "notice_absent" };
}

/** The answer to one question, or undefined when Codex gives none. */
async function ask<T>(record: RelayRecord, question: (client: RelayClient) => Promise<T>): Promise<T | undefined> {
  const client = await connectForQuestions(record).catch(() => undefined);
  return client && await question(client).catch(() => undefined).finally(() => client.end(DONE));
}

/** For a hook: marks as delivered the accepted notices that a turn has had, and frees the others for it to announce. */
export async function reclaimNotices(jobs: Job[]): Promise<void> {
  const { record } = jobs[0]!;
  let connection: Promise<RelayClient> | undefined;
  for (
    const sent of new Map(jobs.map(({ record: { delivery } }) => [delivery.sent!.notice, delivery.sent!])).values()
  ) {
    // An unfinished portable turn did not do its work, and the user may never see it.
    const event = sent.transport === "app-server"
      ? { type: "notice_absent" } as const
      : await (connection ??= connectForQuestions(record))
        .then((client) => reclaim(client, record.ownerThreadId!, sent))
        // A queue may yet deliver. Any other notice would have reached a hook by now.
        .catch((): RelayEvent => ({ type: sent.transport === "codex-queue" ? "lookup_failed" : "notice_absent" }));
    if (event) await applyToAll(jobs.filter((job) => job.record.delivery.sent!.notice === sent.notice), event);
  }
  await connection?.then((client) => client.end(DONE), () => {});
}

/** For a notifier whose send was uncertain: marks the jobs as delivered if a turn has their notice. */
export async function confirmNotice(jobs: Job[]): Promise<void> {
  const record = jobs[0]?.record;
  if (record?.delivery.status !== "accepted" || record.delivery.sent.transport === "app-server") return;
  const { sent } = record.delivery;
  const turnId = await ask(record, (client) => findTurn(client, record.ownerThreadId!, sent));
  if (turnId) (await applyToAll(jobs, { type: "found_in_turn", turnId })).forEach((job) => dropIfClosed(job.record));
}

/** Saves the turn that a queued notice would cost, once the result of every job in it has been read. */
export async function withdrawIfUnwanted(record: RelayRecord): Promise<void> {
  const { ownerThreadId: threadId, delivery: { status, sent } } = record;
  if (!threadId || status !== "suppressed" || sent?.transport !== "codex-queue" || sent.verifiedAt) return;
  if (openJobs(threadId).some((job) => job.record.delivery.sent?.notice === sent.notice)) return;
  await ask(record, (client) => withdraw(client, threadId, sent.notice));
}
