import { sha256 } from "../base/hash.ts";
import { preview } from "../base/text.ts";
import { type Ending, type Invalidation, isFailure } from "../journal/entries.ts";
import type { Claim } from "../journal/history.ts";
import { agentIdentity, shortKey } from "../journal/identity.ts";
import { INLINE_LENGTH } from "../journal/values.ts";
import type { AgentOptions, CallOutcome } from "../script/host.ts";
import type { Dialect } from "../script/script.ts";
import { type Agent, emptyReport } from "./agent.ts";
import type { Context } from "./context.ts";
import { profileOf } from "./profile.ts";
import type { Scope } from "./scope.ts";
import type { Workers } from "./workers.ts";

const BOUNDED_PROMPT_LENGTH = 2000;
const LABEL_LENGTH = 80;

/** Where in a script an agent is called from. */
export interface Caller {
  scope: Scope;
  dialect: Dialect;
  phase: string | null;
}

/** Journals each `agent()` call, and answers it from history or has it run. */
export class AgentCalls {
  #count = 0;
  #previousCallKey: string | null = null;

  constructor(private readonly context: Context, private readonly workers: Workers) {}

  /** How many calls there have been. */
  get count(): number {
    return this.#count;
  }

  /** Takes a call, or throws the `WorkflowError` that refuses it. `settle` gets its outcome when its turn comes. */
  call(caller: Caller, prompt: string, options: AgentOptions, settle: (outcome: CallOutcome) => void): Agent {
    const { setup, history, store, deliveries, tally } = this.context;
    const profile = profileOf(options, caller.dialect, setup);
    const promptJson = JSON.stringify(prompt);
    const promptHash = sha256(promptJson);
    const { callKey, occurrence } = caller.scope.next(agentIdentity(promptHash, profile.semanticOpts), options.key);
    const claim = history.claim(callKey);
    const agentIndex = this.#count++;
    const agentId = `agent_${agentIndex + 1}`;
    const label = preview(options.label || (options.key ?? prompt), LABEL_LENGTH);
    const agent: Agent = {
      ref: { agentIndex, agentId, label, phase: options.phase ?? caller.phase },
      callKey,
      prompt,
      schema: options.schema,
      profile,
      transcriptId: claim?.agent?.transcriptId ?? `${setup.attemptIndex}/${agentId}`,
      report: emptyReport(),
    };

    const invalidates = this.#invalidationBy(agent, claim);
    const promptBounded = promptJson.length > INLINE_LENGTH;
    if (promptBounded) store.hold(promptJson);
    store.append("workflow.agent.started", {
      ...agent.ref,
      previousAgentCallKey: this.#previousCallKey,
      agentCallKey: callKey,
      scope: caller.scope.id,
      occurrence,
      prompt: promptBounded ? prompt.slice(0, BOUNDED_PROMPT_LENGTH) : prompt,
      promptBounded,
      promptHash,
      semanticOpts: profile.semanticOpts,
      transcriptId: agent.transcriptId,
      invalidates,
    });
    this.#previousCallKey = callKey;
    deliveries.pending.add(shortKey(callKey));
    tally.agentCalled(agent);
    if (profile.notice) tally.notice(profile.notice);

    const deliver = (ending: Ending, isCached: boolean): void => {
      // An agent that never left the queue has changed nothing.
      const hasRun = isCached || agent.dispatchedAt !== undefined;
      const outcome = deliveries.hand({ callKey, claim, invalidates: hasRun ? invalidates : undefined }, ending);
      tally.agentEnded(agent, ending, outcome, isCached);
      settle(outcome);
    };
    const recorded = claim?.ending;
    if (recorded) {
      deliveries.recorded(claim, () => {
        agent.report = claim.agent!.report!;
        this.#journalEnding(agent, recorded, true);
        tally.agentStarted(agent);
        deliver(recorded, true);
      });
    } else {
      agent.report.refusedWrites = setup.transcripts.get(agent.transcriptId)?.refusedWrites ?? 0;
      this.workers.start(agent, {
        journal: (ending) => this.#journalEnding(agent, ending, false),
        async deliver(ending): Promise<void> {
          await store.sync();
          deliveries.live(() => deliver(ending, false));
        },
      });
    }
    return agent;
  }

  /** Decided when the call is made and journaled with it, so that no crash can separate a result from its effect. */
  #invalidationBy({ profile }: Agent, claim: Claim | undefined): Invalidation | undefined {
    if (!claim?.ending && profile.semanticOpts.capabilities.write === "workspace") return "all";
    return this.context.history.invalidationBy(claim);
  }

  #journalEnding({ callKey, report }: Agent, ending: Ending, cached: boolean): void {
    const { store } = this.context;
    const fields = { agentCallKey: callKey, cached, ...report };
    if (isFailure(ending)) store.append("workflow.agent.failed", { ...fields, ...ending });
    else store.append("workflow.agent.completed", { ...fields, ...ending });
  }
}
