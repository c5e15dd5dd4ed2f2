// The one fold. The engine drives it as it writes, and every reader as it reads, so all arrive at the same state.
import { join, relative } from "node:path";
import { addUsage, NO_USAGE, totalTokens } from "../backends/backend.ts";
import { isWithin } from "../base/paths.ts";
import { type Fact, type Invalidation, isFailure, isWithdrawn, type Start } from "./entries.ts";
import { addToDigest, agentIdentity, digestOf } from "./identity.ts";
import {
  type AgentCall,
  AttemptState,
  type Call,
  capabilitiesIn,
  isAgentCall,
  pendingDigest,
  type RunState,
  type Step,
} from "./state.ts";
import { countCalled, countDelivered, countDispatched, countTokens, takeNote } from "./tally.ts";
import { advanceWorktree, enterWorktree, followWorktree, leaveWorktree } from "./worktrees.ts";

type Progress = "worktree" | "spent" | "activity" | "lacked" | "retrying";

/** A fact that cannot follow those before it. The state is as it was. */
export class OutOfOrder extends Error {}

/** Points the run's worktrees at the new place of its project. */
export function relocate({ worktrees, namedWorktrees }: RunState, from: string, to: string): void {
  for (const { worktree } of [...worktrees, ...namedWorktrees.values()]) {
    for (const name of ["repository", "gitDirectory"] as const) {
      if (isWithin(worktree[name], from)) worktree[name] = join(to, relative(from, worktree[name]));
    }
  }
}

/** Makes a step run again in this attempt: from where it was or, if `afresh`, as if it never had. */
function redo(step: Step | undefined, since: number, afresh: boolean): void {
  const nothing = {
    transcriptId: undefined,
    worktree: undefined,
    checkpoint: undefined,
    lacks: undefined,
    hasWork: false,
    hasActed: false,
  };
  Object.assign(step ?? {}, { ending: undefined, since, isKept: false }, afresh && nothing);
}

function resume(run: RunState, { resumes, attemptIndex, runtime }: Start): void {
  const { isEdit, retried, regranted = [], restarted, answers = [], movedFrom } = resumes!;
  for (const key of retried) redo(run.steps.get(key), attemptIndex, false);
  for (const step of regranted.flatMap((key) => run.steps.get(key) ?? [])) {
    redo(Object.assign(step, { transcriptId: undefined, lacks: undefined }), attemptIndex, false);
  }
  for (const key of restarted) redo(run.steps.get(key), attemptIndex, true);
  for (const named of run.namedWorktrees.values()) {
    if (restarted.includes(named.holder?.key ?? "")) named.holder = undefined;
  }
  for (const { callKey, ...ending } of answers) {
    Object.assign(run.steps.get(callKey) ?? {}, { ending, isUnderWay: false });
  }
  if (isEdit) { for (const step of run.steps.values()) step.predatesEdit = true; }
  if (movedFrom) relocate(run, movedFrom, runtime.project!);
}

/** An attempt has died. Each agent that ran may have had a response under way. */
function countCutOff({ attempt, spend }: RunState): void {
  for (const { stage, step } of attempt.active) if (stage === "open") spend.add(step.agent, NO_USAGE, true);
}

/** Begins an attempt. It will get what the script got last time, then what was still due, then what ended too late. */
export function begin(run: RunState, start: Start): void {
  const last = run.attempt as AttemptState | undefined;
  const rest = [...run.steps.values()].filter(({ key }) => last?.calls.get(key)?.stage !== "delivered");
  const order = [...last?.delivered.map(({ step }) => step) ?? [], ...rest.sort((a, b) => a.position - b.position)];
  if (last && !last.end) countCutOff(run);
  run.spend.heard.clear();
  if (start.resumes) resume(run, start);
  run.unclaimed.clear();
  for (const step of order) run.unclaimed.set(step.key, Object.assign(step, { position: run.nextPosition++ }));
  Object.assign(run.mayHold, { unkeyed: order.some(({ predatesEdit }) => predatesEdit), checks: true });

  const { runIds, startedAt, tokens } = run.launch ?? {};
  const retry = last?.end?.kind === "workflow.run.failed" ? last.end.retry : undefined;
  run.launch = last && start.launchRunId === runIds[0]
    ? { runIds: [...runIds, start.runId], startedAt, tokens: tokens + last.census.tokens, retry }
    : { runIds: [start.runId], startedAt: start.at, tokens: 0 };
  run.notices = new Set([...run.launch.runIds.length > 1 ? run.notices : [], ...start.notices]);
  run.attempt = new AttemptState(start);
}

function identityOf({ step: { agent: { scope, promptHash, semanticOpts, keyCapabilities } } }: AgentCall): string {
  return scope + agentIdentity(promptHash, semanticOpts, keyCapabilities);
}

function shiftPending({ pending }: AttemptState, { step: { key, isWork, since } }: Call, sign: 1 | -1): void {
  if (isWork) pending.set(since, addToDigest(pending.get(since) ?? 0, sign * digestOf(key)));
}

function open(
  run: RunState,
  fields: Pick<Step, "key" | "kind" | "isWork" | "hasKey" | "place" | "started">,
  at: number,
): Call {
  const { attempt } = run;
  if (attempt.calls.has(fields.key)) throw new OutOfOrder("its call has already been started");
  const known = run.steps.get(fields.key);
  const step = known ? Object.assign(known, fields) : run.addStep({
    since: attempt.start.attemptIndex,
    voidsUnkeyed: fields.isWork && !fields.place && run.mayHold.unkeyed,
    ...fields,
  });
  const nothingYet = { isReplayed: false, paid: NO_USAGE, toolCalls: 0, repairs: 0, retries: 0 };
  const call: Call = { step, stage: "open", calledAt: at, follows: attempt.delivered.at(-1), ...nothingYet };
  run.unclaimed.delete(step.key);
  attempt.calls.set(step.key, call);
  if (step.place && !attempt.worktrees.has(step.place.name)) attempt.worktrees.set(step.place.name, {});
  if (step.started?.command) call.commandNumber = attempt.commands.push(call);
  if (step.started?.question) call.questionNumber = attempt.questions.push(call);
  shiftPending(attempt, call, 1);
  return call;
}

function openAgent(run: RunState, agent: Fact<"workflow.agent.started">, at: number): void {
  const { agentIndex, agentId, agentCallKey: key, semanticOpts, transcriptId } = agent;
  const { agents, seenFailures } = run.attempt;
  if (agentIndex !== agents.length || agentId !== `agent_${agentIndex + 1}`) {
    throw new OutOfOrder("its agent id is not next");
  }
  const { worktree, capabilities } = semanticOpts;
  const place = worktree && { name: worktree.name, action: capabilities.write === "none" ? "read" : "write" } as const;
  const call = open(
    run,
    { key, kind: "agent", isWork: true, hasKey: semanticOpts.key !== undefined, place },
    at,
  ) as AgentCall;
  Object.assign(call.step, { agent, transcriptId });
  if (seenFailures.size) call.repeats = seenFailures.get(identityOf(call));
  countCalled(run.attempt, call);
}

function openCall({ attempt }: RunState, key: string): Call {
  const call = attempt.calls.get(key);
  if (call?.stage === "open") return call;
  throw new OutOfOrder(call ? `its call has already been ${call.stage}` : "its call was never started");
}

function openAgentCall(run: RunState, { agentCallKey }: { agentCallKey: string }): AgentCall {
  const call = openCall(run, agentCallKey);
  if (!isAgentCall(call)) throw new OutOfOrder("its call is no agent");
  return call;
}

function dispatch(run: RunState, { callKey, projectStamp }: Fact<"workflow.call.dispatched">, at: number): void {
  const call = openCall(run, callKey);
  const { step } = call;
  call.dispatchedAt = at;
  step.projectStamp = projectStamp;
  step.isUnderWay = true;
  step.overtook = undefined;
  if (isWithdrawn(step.ending) || call.questionNumber) step.ending = undefined;
  const { network, hosts } = capabilitiesIn(step) ?? {};
  step.hasActed ||= network || hosts !== undefined;
  if (enterWorktree(run, step) || projectStamp !== undefined || step.worktree) run.unsettled.add(step);
  if (call.commandNumber) run.attempt.runningCommands.add(call);
  if (isAgentCall(call)) countDispatched(run.attempt, call, at);
}

function end(run: RunState, call: Call, ending: NonNullable<Step["ending"]>, at: number): void {
  Object.assign(call, { stage: "ended", endedAt: at });
  Object.assign(call.step, { ending, isUnderWay: false, position: run.nextPosition++ });
  if (!call.step.isWork) call.step.overtook = undefined;
  if (!isFailure(ending)) { for (const failed of call.repeats ?? []) failed.isSuperseded = true; }
}

function settle(
  run: RunState,
  { callKey, changedProject, worktreeFate, checkpoint }: Fact<"workflow.call.settled">,
): void {
  const step = run.steps.get(callKey);
  if (!step) throw new OutOfOrder("its call was never started");
  run.unsettled.delete(step);
  const couldWrite = capabilitiesIn(step)?.write !== "none";
  step.projectStamp = undefined;
  step.voidsChecks ||= changedProject;
  step.hasActed ||= (changedProject && couldWrite) || worktreeFate === "changed";
  if (step.worktree) step.worktree.fate = worktreeFate;
  if (checkpoint) leaveWorktree(run, step, checkpoint);
}

/** Takes their endings from the steps that a result has made stale. Unclaimed steps only get fewer, so each sweep is needed once. */
function invalidate(run: RunState, which: Invalidation): void {
  if (which !== "all" && !run.mayHold[which]) return;
  run.mayHold[which === "checks" ? which : "unkeyed"] = false;
  for (const step of run.unclaimed.values()) {
    // All that such a step can see is in its identity.
    if (step.place) continue;
    const isStale = { all: true, checks: step.isWork && !step.hasActed, unkeyed: step.predatesEdit && !step.hasKey };
    if (which === "checks" && step.hasActed && step.ending) step.isKept = true;
    if (!isStale[which]) continue;
    // It stays known, so that running it again does not count as a new call.
    redo(Object.assign(step, { spent: undefined, predatesEdit: false }), run.attempt.start.attemptIndex, true);
    run.unclaimed.delete(step.key);
  }
}

function deliver(run: RunState, { callKey, spent, invalidates }: Fact<"workflow.call.delivered">, at: number): void {
  const { attempt } = run;
  const known = attempt.calls.get(callKey);
  const call = known?.stage === "ended" ? known : openCall(run, callKey);
  const { step } = call;
  if (!step.ending) throw new OutOfOrder("its call has not ended");
  Object.assign(call, { isReplayed: call.stage === "open", stage: "delivered", endedAt: call.endedAt ?? at });
  shiftPending(attempt, call, -1);
  const { attemptIndex } = attempt.start;
  if (!step.isWork) step.overtook = { digest: pendingDigest(attempt, attemptIndex), attemptIndex };
  Object.assign(step, { spent, voidsChecks: false, voidsUnkeyed: false, predatesEdit: false });
  attempt.delivered.push(call);
  for (const which of invalidates ?? []) invalidate(run, which);
  if (step.place) advanceWorktree(run, step);
  attempt.runningCommands.delete(call);
  if (call.commandNumber) attempt.endedCommandCount++;
  if (!isAgentCall(call)) return;
  countDelivered(attempt, call);
  const identity = isFailure(step.ending) && !isWithdrawn(step.ending) && identityOf(call);
  if (identity && !attempt.seenFailures.get(identity)?.push(step)) attempt.seenFailures.set(identity, [step]);
}

/** A nested workflow with another script than before is an edit. */
function startChild(run: RunState, { childId, scriptHash }: Fact<"workflow.child.started">): void {
  if ((run.children.get(childId) ?? scriptHash) !== scriptHash) {
    for (const step of run.unclaimed.values()) step.predatesEdit = true;
    run.mayHold.unkeyed = true;
  }
  run.children.set(childId, scriptHash);
}

function follow(run: RunState, fact: Fact<`workflow.agent.${Progress}`>, at: number): void {
  const call = openAgentCall(run, fact);
  const { attempt } = run;
  const { step } = call;
  if (fact.kind === "workflow.agent.worktree") {
    const { attemptIndex } = attempt.start;
    step.worktree = { worktree: { ...fact.worktree }, label: step.agent.label, attemptIndex };
    run.worktrees.push(step.worktree);
    run.unsettled.add(step);
  } else if (fact.kind === "workflow.agent.spent") {
    call.paid = addUsage(call.paid, fact.usage);
    attempt.usage = addUsage(attempt.usage, fact.usage);
    step.hasWork ||= !fact.isUnknown;
    run.spent += fact.usage.outputTokens;
    run.spend.add(step.agent, fact.usage, fact.isUnknown);
    countTokens(attempt, call, totalTokens(fact.usage));
  } else if (fact.kind === "workflow.agent.lacked") {
    (step.lacks ??= []).push(fact);
  } else if (fact.kind === "workflow.agent.retrying") {
    call.retries++;
    call.latest = { ...fact, until: at + fact.delayMs };
  } else {
    call.latest = fact;
    step.hasWork = true;
    call[fact.source === "repair" ? "repairs" : "toolCalls"]++;
    if (fact.source !== "repair") attempt.toolCalls++;
    step.hasActed ||= fact.source === "mcp";
  }
}

/** Adds a fact of the attempt under way, recorded at the time `at`. Throws `OutOfOrder`. */
export function fold(run: RunState, fact: Fact, at: number): void {
  const { attempt } = run;
  if (attempt.end) throw new OutOfOrder("it follows the end of the run");
  attempt.updatedAt = at;
  switch (fact.kind) {
    case "workflow.run.started":
    case "workflow.replayed":
      throw new OutOfOrder(`${fact.kind} cannot stand here`);
    case "workflow.agent.started":
      return openAgent(run, fact, at);
    case "workflow.call.started": {
      const { callKey: key, stepKind: kind, isWork, command, question, place } = fact;
      return void open(run, {
        key,
        kind,
        isWork,
        hasKey: (command ?? question)?.key !== undefined,
        place,
        started: fact,
      }, at);
    }
    case "workflow.worktree.made":
    case "workflow.worktree.left":
      return followWorktree(run, fact);
    case "workflow.call.dispatched":
      return dispatch(run, fact, at);
    case "workflow.agent.completed":
    case "workflow.agent.failed":
      return end(run, openAgentCall(run, fact), fact, at);
    case "workflow.call.completed":
    case "workflow.call.failed":
      return end(run, openCall(run, fact.callKey), fact, at);
    case "workflow.call.settled":
      return settle(run, fact);
    case "workflow.call.delivered":
      return deliver(run, fact, at);
    case "workflow.child.started":
      return startChild(run, fact);
    case "workflow.quota":
      return fact.windows.forEach((window) => run.spend.follow(window));
    case "workflow.note":
      run.everyNote.push(fact.note);
      if (fact.note.kind === "notice") run.notices.add(fact.note.message);
      return takeNote(attempt, fact.note, at);
    case "workflow.run.completed":
    case "workflow.run.failed":
      if ("need" in fact && fact.need) run.stoppedFor.add(fact.need);
      return void Object.assign(attempt, { end: fact, shortfall: { ...attempt.shortfall, ...fact.shortfall } });
    default:
      return follow(run, fact, at);
  }
}
