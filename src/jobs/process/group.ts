import { setTimeout as sleep } from "node:timers/promises";
import { identify, isAlive, type ProcessIdentity } from "../../base/process-identity.ts";
import { currentBoot, identitiesOf, type ProcessRow, processTable, signalProcess, treeOf } from "../process-tree.ts";
import { type Ended, ended, hasEnded, type ProcessGroup, type ProcessRecord } from "./record.ts";

const TERM_GRACE_MS = 5000;
const KILL_GRACE_MS = 2000;
const POLL_MS = 15;

/** The longest that `stopGroup` takes. */
export const STOP_LIMIT_MS: number = TERM_GRACE_MS + KILL_GRACE_MS;

/** Whether the leader's pid now belongs to a process that is none of the job's. */
export function isPidReused({ leader }: ProcessGroup): boolean {
  const holder = identify(leader.pid);
  return holder !== undefined && holder.startedAt !== leader.startedAt;
}

/** The members of the group, whether or not its leader lives, and their descendants in other groups. */
export function membersOf(group: ProcessGroup): ProcessIdentity[] {
  // The system gives out no pid that is still a group's id, so a reused one means that the group has ended.
  if (group.boot !== currentBoot() || isPidReused(group)) return [];
  return identitiesOf(treeOf(processTable(), (row) => row.group === group.leader.pid));
}

/** The confined command and all it started, without the sandbox around it, whose end would kill them outright. */
function insideSandbox(inner: ProcessIdentity): ProcessIdentity[] {
  const table = processTable();
  const lineage: ProcessRow[] = [];
  for (let pid = inner.pid, row; (row = table.find((row) => row.pid === pid)); pid = row.parent) {
    if (lineage.includes(row)) break;
    lineage.push(row);
  }
  const [command, ...ancestors] = lineage;
  return identitiesOf(treeOf(table, (row) => row.group === command?.group && !ancestors.includes(row)));
}

async function stopAll(find: () => ProcessIdentity[], inner: ProcessIdentity | null = null): Promise<number[]> {
  // A process that has left the group is found only through its parent, which may end first.
  const seen = new Map<number, ProcessIdentity>();
  const living = (): ProcessIdentity[] => {
    for (const member of find()) seen.set(member.pid, member);
    return [...seen.values()].filter(isAlive);
  };
  let survivors = living();
  const asked = inner && isAlive(inner) ? insideSandbox(inner) : survivors;
  for (const member of asked) signalProcess(member, "SIGTERM");
  const began = performance.now();
  while (survivors.length && performance.now() - began < STOP_LIMIT_MS) {
    if (performance.now() - began >= TERM_GRACE_MS) survivors.forEach((member) => signalProcess(member, "SIGKILL"));
    await sleep(POLL_MS);
    survivors = living();
  }
  return survivors.map(({ pid }) => pid);
}

/** Asks every process of the job to end, kills those that do not, and resolves with the pids of any that survive. */
export function stopGroup(group: ProcessGroup): Promise<number[]> {
  return stopAll(() => membersOf(group), group.inner);
}

/** What still runs of all that an ended command left. The group's id alone would not do: it may be another's by now. */
export function leftoversOf({ state }: ProcessRecord): ProcessIdentity[] {
  const pids = (hasEnded(state) && state.leftovers || []).filter(isAlive).map(({ pid }) => pid);
  if (!pids.length) return [];
  const table = processTable();
  const groups = table.filter(({ pid }) => pids.includes(pid)).map(({ group }) => group);
  return identitiesOf(treeOf(table, ({ group }) => groups.includes(group)));
}

/** As `stopGroup`, for those. */
export function stopLeftovers(record: ProcessRecord): Promise<number[]> {
  return stopAll(() => leftoversOf(record));
}

/** The end of a job that could not be stopped. */
export function failedToStop(survivors: number[]): Ended {
  const pids = survivors.slice(0, 20).join(", ");
  const errorMessage = `These processes survived SIGKILL: ${pids}. Cancel the job again to retry.`;
  return ended("cancel_failed", { errorMessage, unobserved: true });
}

/** What still runs of a command, whether nobody has seen it end or it has left processes behind. */
export function unseenProcesses(record: ProcessRecord): ProcessIdentity[] {
  const { started, state } = record;
  return started && (!hasEnded(state) || state.unobserved) ? membersOf(started.group) : leftoversOf(record);
}
