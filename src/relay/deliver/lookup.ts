// Asks Codex what became of a notice. `codex queue` invents its own message ids, so a notice is found by its text.
import type { Job, RelayRecord, Sent } from "../record/record.ts";
import { apply, applyToAll } from "../record/store.ts";
import { dropIfClosed, openJobs } from "../record/thread-index.ts";
import { connectForQuestions, type MessageParts, type Page, type RelayClient } from "../thread/connect.ts";

const PAGE_SIZE = 25;

const isQueued = ({ transport }: Sent): boolean => transport === "codex-queue";

function textOf(parts: MessageParts | undefined): string {
  return parts?.length === 1 && parts[0]!.text || "";
}

async function* paged<Item>(fetch: (cursor: string | null) => Promise<Page<Item>>): AsyncGenerator<Item> {
  let cursor: string | null = null;
  do {
    const page = await fetch(cursor);
    yield* page.data;
    cursor = page.nextCursor;
  } while (cursor);
}

/** Takes notices out of the thread's queue. For each that was there: whether it came out before Codex began its turn. */
async function withdraw(client: RelayClient, threadId: string, sents: Sent[]): Promise<Map<string, boolean>> {
  const notices = new Set(sents.filter(isQueued).map(({ notice }) => notice));
  const withdrawn = new Map<string, boolean>();
  if (!notices.size) return withdrawn;
  const items: [queuedSubmissionId: string, notice: string][] = [];
  const queue = paged((cursor) => client.request("thread/queue/list", { threadId, limit: PAGE_SIZE, cursor }));
  for await (const { id, input } of queue) if (notices.has(textOf(input))) items.push([id, textOf(input)]);
  for (const [queuedSubmissionId, notice] of items) {
    withdrawn.set(notice, (await client.request("thread/queue/delete", { threadId, queuedSubmissionId })).deleted);
  }
  return withdrawn;
}

/** The turn in which a model has had each of these notices. It reads back only as far as the oldest send. */
async function findTurns(client: RelayClient, threadId: string, sents: Sent[]): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  if (!sents.length) return found;
  const notices = new Set(sents.map(({ notice }) => notice));
  const since = Math.floor(Math.min(...sents.map(({ at }) => Date.parse(at))) / 1000);
  const params = { threadId, limit: PAGE_SIZE, itemsView: "summary" } as const;
  const turns = paged((cursor) => client.request("thread/turns/list", { ...params, cursor }));
  for await (const { id, items, status, startedAt } of turns) {
    const isAnswered = status === "completed" || items.some(({ type }) => type !== "userMessage");
    for (const { type, content } of isAnswered ? items : []) {
      if (type === "userMessage" && notices.has(textOf(content))) found.set(textOf(content), id);
    }
    if (found.size === notices.size || (startedAt && startedAt < since)) break;
  }
  return found;
}

/** The answer to one question, or undefined when Codex gives none. */
async function ask<T>(record: RelayRecord, question: (client: RelayClient) => Promise<T>): Promise<T | undefined> {
  const client = await connectForQuestions(record).catch(() => undefined);
  return client && await question(client).catch(() => undefined).finally(() => client.end("The lookup is over."));
}

/** For a hook: marks as delivered the accepted notices that a turn has had, and frees the others for it to announce. */
export async function reclaimNotices(threadId: string, jobs: Job[]): Promise<void> {
  // An unfinished portable turn is not looked for: it did not do its work, and the user may never see it.
  const sents = jobs.map(({ record }) => record.delivery.sent!).filter(({ transport }) => transport !== "app-server");
  const answer = !sents.length ? undefined : await ask(jobs.at(-1)!.record, async (client) => {
    const withdrawn = await withdraw(client, threadId, sents);
    return {
      withdrawn,
      turns: await findTurns(client, threadId, sents.filter(({ notice }) => !withdrawn.has(notice))),
    };
  });
  for (const { directory, record } of jobs) {
    const sent = record.delivery.sent!;
    const turnId = answer?.turns.get(sent.notice);
    if (turnId) await apply(directory, { type: "found_in_turn", turnId });
    // With no answer, a queue may yet deliver. Any other notice would have reached a hook by now.
    else if (!answer && isQueued(sent)) await apply(directory, { type: "lookup_failed" });
    else if (answer?.withdrawn.get(sent.notice) !== false) await apply(directory, { type: "notice_absent" });
  }
}

/** For a notifier whose send was uncertain: marks the jobs as delivered if a turn has their notice. */
export async function confirmNotice(jobs: Job[]): Promise<void> {
  const record = jobs[0]?.record;
  if (record?.delivery.status !== "accepted" || record.delivery.sent.transport === "app-server") return;
  const { sent } = record.delivery;
  const turnId = (await ask(record, (client) => findTurns(client, record.ownerThreadId!, [sent])))?.get(sent.notice);
  if (turnId) (await applyToAll(jobs, { type: "found_in_turn", turnId })).forEach((job) => dropIfClosed(job.record));
}

/** Saves the turn that a queued notice would cost, once the result of every job in it has been read. */
export async function withdrawIfUnwanted(record: RelayRecord): Promise<void> {
  const { ownerThreadId: threadId, delivery: { status, sent } } = record;
  if (!threadId || status !== "suppressed" || !sent || !isQueued(sent) || sent.verifiedAt) return;
  if (openJobs(threadId).some((job) => job.record.delivery.sent?.notice === sent.notice)) return;
  await ask(record, (client) => withdraw(client, threadId, [sent]));
}
