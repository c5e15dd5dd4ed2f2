import { setTimeout as sleep } from "node:timers/promises";
import { invalidInput, WorkflowError } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { preview, shellCommand } from "../../base/text.ts";
import { type Ending, type Fact, isFailure } from "../../journal/entries.ts";
import { agentIdentity } from "../../journal/identity.ts";
import type { AgentCall, Call } from "../../journal/state.ts";
import { INLINE_LENGTH } from "../../journal/values.ts";
import type { HostCall } from "../../script/host.ts";
import { blockageAfter } from "../agent/blockage.ts";
import { BudgetError, isExhausted } from "../agent/budget.ts";
import { caveatsOf } from "../agent/caveats.ts";
import { Conversation } from "../agent/conversation.ts";
import { type Profile, profileOf } from "../agent/profile.ts";
import { untilAnswered } from "../agent/retries.ts";
import { lastOf, type NamedThread } from "../agent/threads.ts";
import type { Lane } from "../lane.ts";
import type { LiveStep, PendingStep, Settle, StepSpec } from "../lifecycle.ts";
import { type Workplace, worktreeClaim } from "../worktrees.ts";
import type { StepCaller } from "./mod.ts";

const BOUNDED_PROMPT_LENGTH = 2000;
const LABEL_LENGTH = 80;
const COSTLESS = "This backend spends no tokens, so --budget limits nothing.";

class AgentStep implements StepSpec {
  readonly kind = "agent";
  readonly isWork = true;
  readonly identity: string;
  readonly key: string | undefined;
  readonly canChangeProject: boolean;
  readonly #profile: Profile;
  readonly #promptHash: string;
  readonly #lane: Lane;
  #conversation: Conversation | undefined;
  #hasSlot = false;

  constructor(
    private readonly asked: HostCall<"agent">,
    private readonly caller: StepCaller,
    private readonly phase: string | null,
    private readonly thread?: NamedThread,
  ) {
    const { semanticOpts, keyCapabilities } = this.#profile = profileOf(
      asked.options,
      caller.script,
      caller.context,
      thread && { name: thread.name, after: lastOf(thread) },
    );
    this.#lane = caller.context.laneFor(semanticOpts.provider);
    this.#promptHash = sha256(JSON.stringify(asked.prompt));
    this.identity = agentIdentity(this.#promptHash, semanticOpts, keyCapabilities);
    this.key = semanticOpts.key;
    this.canChangeProject = semanticOpts.capabilities.write === "workspace" ||
      semanticOpts.capabilities.mcpServers.length > 0;
  }

  started(agentCallKey: string, occurrence: number): Fact {
    const {
      asked: { prompt, options },
      caller: { script, scope, context: { run, runtime, store, note } },
    } = this;
    const { hasReadOnlyType, isSearchBarred } = this.#profile;
    const { agents, start } = run.attempt;
    const [agentId, past] = [`agent_${agents.length + 1}`, run.steps.get(agentCallKey)];
    // One that is replayed keeps the capabilities that it ran with.
    const { semanticOpts, keyCapabilities } = past?.ending && past.agent || this.#profile;
    const promptJson = JSON.stringify(prompt);
    const promptBounded = promptJson.length > INLINE_LENGTH;
    if (promptBounded && !past?.agent) store.hold(promptJson);
    for (const message of caveatsOf(this.asked, this.#profile, script, runtime.grants)) {
      note({ kind: "notice", message });
    }
    return {
      kind: "workflow.agent.started",
      agentIndex: agents.length,
      agentId,
      label: preview(options.label || (options.key ?? prompt), LABEL_LENGTH),
      phase: this.phase,
      previousAgentCallKey: agents.at(-1)?.step.key ?? null,
      agentCallKey,
      scope: scope.id,
      occurrence,
      prompt: promptBounded ? prompt.slice(0, BOUNDED_PROMPT_LENGTH) : prompt,
      promptBounded,
      promptHash: this.#promptHash,
      semanticOpts,
      keyCapabilities,
      transcriptId: past?.transcriptId ?? `${start.attemptIndex}/${agentId}`,
      hasReadOnlyType,
      isSearchBarred,
      isQueued: (!past?.ending && this.#lane.scheduler.isFull) || undefined,
    };
  }

  enqueue(start: () => boolean): void {
    const [{ worktrees }, { scheduler }] = [this.caller.context, this.#lane];
    const take = (): boolean => start() && (this.#hasSlot = true);
    worktrees.reserve(this.asked.options.worktree, (hasBegun) => scheduler.enqueue(take, hasBegun ? "early" : "last"));
  }

  async run({ call, signal, dispatch }: LiveStep): Promise<string> {
    const { asked: { prompt, options: { schema, stallMs, timeoutMs } }, caller: { context } } = this;
    const [lane, { runtime, options: { stallTimeoutMs, agentTimeout } }] = [this.#lane, context];
    const requeue = async (place: "first" | "last", delayMs: number): Promise<void> => {
      const acquire = (): Promise<void> => lane.scheduler.acquire(signal, place);
      const turn = delayMs ? sleep(delayMs, undefined, { signal }).then(acquire) : acquire();
      this.finish();
      context.checkStandstill();
      await turn;
      this.#hasSlot = true;
    };
    if (isExhausted(context)) throw new BudgetError(context);
    if (lane.provider !== undefined && !runtime.grants.agentProviders?.includes(lane.provider)) {
      const flag = shellCommand(["--agent-providers", lane.provider]);
      throw new WorkflowError(
        "workflow_agent_terminal",
        `This agent is to run on another provider, which needs ${flag}.`,
      );
    }
    const enter = (): Promise<Workplace> =>
      context.worktrees.enter(call.step, call.step.agent!.semanticOpts.capabilities.write !== "none");
    // A named worktree must have its state before the journal says whose work lies there.
    const named = call.step.place && await enter();
    await dispatch();
    if (named) await context.store.sync();
    await lane.ready().catch(context.stop);
    if (runtime.budget !== null && !lane.abilities.usage) context.note({ kind: "notice", message: COSTLESS });
    const contract = schema === undefined ? undefined : await lane.contractFor(schema);
    signal.throwIfAborted();
    const [place, { thread }] = [named ?? await enter(), this];
    const assignment = {
      prompt,
      schema,
      contract,
      place,
      thread,
      stallMs: stallMs ?? stallTimeoutMs,
      timeoutMs: timeoutMs ?? (agentTimeout === "none" ? 0 : agentTimeout),
      instructions: this.#profile.type?.instructions,
    };
    this.#conversation = new Conversation(context, lane, call as AgentCall, assignment);
    return await untilAnswered(context, this.#conversation, { requeue }, signal);
  }

  ended({ step, paid: usage, toolCalls, repairs }: Call, ending: Ending): Fact {
    const refusedWrites = this.#conversation?.refusedWrites ?? 0;
    const report = { agentCallKey: step.key, usage, toolCalls, repairs, refusedWrites };
    return isFailure(ending)
      ? { kind: "workflow.agent.failed", ...report, ...ending }
      : { kind: "workflow.agent.completed", ...report, ...ending };
  }

  async close(): Promise<void> {
    await this.#conversation?.finish();
    // A step that has queued long is old to the collector, and all that it still points to would become so too.
    this.#conversation = undefined;
  }

  /** The next agent waits until the script has seen this one's ending, which may end the script. */
  finish(): void {
    if (this.#hasSlot) this.#lane.scheduler.release();
    this.#hasSlot = false;
  }
}

function takeAgent(
  asked: HostCall<"agent">,
  caller: StepCaller,
  phase: string | null,
  thread: NamedThread | undefined,
  settle: Settle,
): PendingStep {
  const { context: { run, runtime: { maxAgents }, stop }, script, steps, scope } = caller;
  const { agents } = run.attempt;
  if (agents.length >= maxAgents) {
    // The script cannot catch this, so no more of a fan-out that would pass the limit is paid for.
    const error = invalidInput(
      `The run would pass its limit of ${maxAgents} agents. Resume it with a larger --max-agents.`,
    );
    stop(error);
    throw error;
  }
  const agentIndex = agents.length;
  return steps.take(scope, new AgentStep(asked, caller, phase, thread), (outcome) => {
    thread?.calls.push({ step: agents[agentIndex]!.step, prompt: asked.prompt });
    const blockage = blockageAfter(run, agents[agentIndex]!);
    if (blockage) return stop(blockage);
    // A mistake in the script, or a spent budget, throws in both dialects.
    if (!("error" in outcome) || script.dialect === "ultracode" || outcome.error.code === "workflow_input_invalid") {
      return settle(outcome);
    }
    const [{ code, message }, { agentId, label }] = [outcome.error, agents[agentIndex]!.step.agent];
    caller.nulled = new WorkflowError(code, `${agentId} (${label}) failed: ${message}`);
    settle({ json: "null" });
  });
}

/** `agent()` */
export function callAgent(asked: HostCall<"agent">, caller: StepCaller, settle: Settle): PendingStep {
  const { context, scope, script } = caller;
  const { options } = asked;
  const phase = options.phase ?? caller.phase;
  const provider = (): string | undefined => profileOf(options, script, context).semanticOpts.provider;
  const thread = options.thread === undefined
    ? undefined
    : context.threads.of(scope.id, { ...options, provider: provider() });
  if (!thread && options.worktree === undefined) return takeAgent(asked, caller, phase, thread, settle);
  const isReader = options.readOnly ?? profileOf(options, script, context).hasReadOnlyType;
  const claims = [
    ...options.worktree === undefined ? [] : [worktreeClaim(options.worktree, isReader)],
    ...thread ? [{ resource: `thread ${scope.id}${thread.name}`, isShared: false }] : [],
  ];
  return context.turns.take(claims, (finish) => takeAgent(asked, caller, phase, thread, finish), settle);
}
