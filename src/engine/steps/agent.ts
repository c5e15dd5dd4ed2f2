import { setTimeout } from "node:timers";
import { invalidInput, WorkflowError } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { preview } from "../../base/text.ts";
import { type Ending, type Fact, isFailure } from "../../journal/entries.ts";
import { agentIdentity } from "../../journal/identity.ts";
import type { AgentCall, Call } from "../../journal/state.ts";
import { INLINE_LENGTH } from "../../journal/values.ts";
import type { HostCall } from "../../script/host.ts";
import { blockageAfter } from "../agent/blockage.ts";
import { BudgetError, isExhausted, isOverrun } from "../agent/budget.ts";
import { caveatsOf } from "../agent/caveats.ts";
import { Conversation } from "../agent/conversation.ts";
import { type Profile, profileOf } from "../agent/profile.ts";
import { untilAnswered } from "../agent/retries.ts";
import type { LiveStep, PendingStep, Settle, StepSpec } from "../lifecycle.ts";
import type { StepCaller } from "./mod.ts";

const BOUNDED_PROMPT_LENGTH = 2000;
const LABEL_LENGTH = 80;
/** The response that overruns the budget may be a final answer, which needs a moment to arrive. */
const OVERRUN_GRACE_MS = 250;
const UNMETERED = "This backend reports no usage, so --budget limits nothing.";

class AgentStep implements StepSpec {
  readonly kind = "agent";
  readonly isWork = true;
  readonly identity: string;
  readonly key: string | undefined;
  readonly canChangeProject: boolean;
  readonly #profile: Profile;
  readonly #promptHash: string;
  #conversation: Conversation | undefined;
  #hasSlot = false;

  constructor(private readonly asked: HostCall<"agent">, private readonly caller: StepCaller) {
    const { semanticOpts, keyCapabilities } = this.#profile = profileOf(
      asked.options,
      caller.script,
      caller.context,
    );
    this.#promptHash = sha256(JSON.stringify(asked.prompt));
    this.identity = agentIdentity(this.#promptHash, semanticOpts, keyCapabilities);
    this.key = semanticOpts.key;
    this.canChangeProject = semanticOpts.capabilities.write === "workspace" ||
      semanticOpts.capabilities.mcpServers.length > 0;
  }

  started(agentCallKey: string, occurrence: number): Fact {
    const {
      asked: { prompt, options },
      caller: { script, scope, phase, context: { run, runtime, store, lane, note } },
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
      phase: options.phase ?? phase,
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
      isQueued: (!past?.ending && lane.scheduler.isFull) || undefined,
    };
  }

  enqueue(start: () => boolean): void {
    this.caller.context.lane.scheduler.enqueue(() => this.#hasSlot = start());
  }

  async run({ call, signal, dispatch }: LiveStep): Promise<string> {
    const { asked: { prompt, options: { schema, stallMs } }, caller: { context } } = this;
    const { lane, runtime } = context;
    const requeue = async (place: "first" | "last"): Promise<void> => {
      const turn = lane.scheduler.acquire(signal, place);
      this.finish();
      await turn;
      this.#hasSlot = true;
    };
    if (isExhausted(context)) throw new BudgetError(context);
    if (runtime.budget !== null && !lane.abilities.usage) context.note({ kind: "notice", message: UNMETERED });
    await dispatch();
    await context.ready().catch(context.stop);
    const contract = schema === undefined ? undefined : await lane.contractFor(schema);
    signal.throwIfAborted();
    await this.#makeWorktree(call as AgentCall);
    const { path: worktree, agentCwd: cwd = runtime.cwd } = call.step.worktree?.worktree ?? {};
    const assignment = {
      prompt,
      schema,
      contract,
      cwd,
      worktree,
      stallMs,
      instructions: this.#profile.type?.instructions,
    };
    this.#conversation = new Conversation(context, call as AgentCall, assignment, () => this.#enforceBudget());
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
    await this.#conversation?.close();
    // A step that has queued long is old to the collector, and all that it still points to would become so too.
    this.#conversation = undefined;
  }

  /** The next agent waits until the script has seen this one's ending, which may end the script. */
  finish(): void {
    if (this.#hasSlot) this.caller.context.lane.scheduler.release();
    this.#hasSlot = false;
  }

  /** An agent that carries on does so in the worktree where it began. */
  async #makeWorktree({ step }: AgentCall): Promise<void> {
    const { worktrees, store } = this.caller.context;
    if (!worktrees || !step.agent.semanticOpts.isolation || step.worktree) return;
    const worktree = await worktrees.create(step.agent.agentId);
    store.append({ kind: "workflow.agent.worktree", agentCallKey: step.key, worktree });
    await store.sync();
  }

  #enforceBudget(): void {
    const { context, steps } = this.caller;
    const interrupt = (): void =>
      context.run.attempt.active.forEach((call) => steps.abort(call, new BudgetError(context)));
    if (isOverrun(context)) setTimeout(interrupt, OVERRUN_GRACE_MS).unref();
  }
}

/** `agent()` */
export function callAgent(asked: HostCall<"agent">, caller: StepCaller, settle: Settle): PendingStep {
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
  return steps.take(scope, new AgentStep(asked, caller), (outcome) => {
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
