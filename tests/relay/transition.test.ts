import assert from "node:assert/strict";
import fc from "fast-check";
import type { RelayRecord } from "../../src/relay/record/record.ts";
import { type RelayEvent, transition } from "../../src/relay/record/transition.ts";
import { sampleRecord, SUCCESS } from "./planted.ts";

const AT = "2027-01-01T00:00:00.000Z";
const notifier = { pid: 1, startedAt: "a" };
const rival = { pid: 2, startedAt: "b" };

const EVENTS = {
  end: { type: "ended", outcome: SUCCESS },
  stopped: { type: "ended", outcome: { status: "cancelled" } },
  result: { type: "result_viewed" },
  cancel: { type: "cancel_requested" },
  claim: { type: "claimed", notifier },
  rivalClaim: { type: "claimed", notifier: rival },
  queue: { type: "sending", notifier, transport: "codex-queue", notice: "N" },
  daemon: { type: "sending", notifier, transport: "cli-app-server", notice: "N" },
  portable: { type: "sending", notifier, transport: "app-server", notice: "N" },
  confirm: { type: "confirmed", notifier, turnId: "T" },
  accept: { type: "accepted", notifier },
  release: { type: "released", notifier },
  rivalRelease: { type: "released", notifier: rival },
  lose: { type: "notifier_lost", since: AT },
  giveUp: { type: "gave_up" },
  arrive: { type: "notice_arrived", notice: "N" },
  answer: { type: "notice_answered" },
  forged: { type: "notice_arrived", notice: "other" },
  found: { type: "found_in_turn", turnId: "T" },
  absent: { type: "notice_absent" },
  unanswered: { type: "lookup_failed" },
  pickUp: { type: "picked_up", pickupId: "P" },
  abandon: { type: "pickup_abandoned", pickupId: "P" },
  stop: { type: "stop_continuation", notice: "N" },
  unheard: { type: "stop_unanswered" },
  resume: { type: "goal_released", isResumed: true },
  leave: { type: "goal_released", isResumed: false },
} satisfies Record<string, RelayEvent>;

type Name = keyof typeof EVENTS;

/** Each step must apply, except those written with `!`, which must not. */
const STORIES: [steps: string, status: string][] = [
  ["!claim !pickUp !result end !end !cancel", "pending"],
  ["end claim !rivalClaim !pickUp !rivalRelease !giveUp", "delivering"],
  ["end claim daemon confirm !pickUp !claim !arrive", "delivered"],
  ["end claim queue accept !claim !pickUp !forged unanswered", "accepted"],
  ["end claim queue accept !answer arrive !arrive answer !pickUp", "fallback_notified"],
  ["end claim queue arrive answer !accept !arrive", "fallback_notified"],
  ["end claim queue arrive accept absent pickUp", "fallback_notified"],
  ["end pickUp !unheard stop unheard !claim pickUp", "fallback_notified"],
  ["end claim daemon arrive !arrive accept answer !pickUp", "delivered"],
  ["end claim queue release rivalClaim !accept", "delivering"],
  ["end giveUp !claim", "failed"],
  ["end giveUp pickUp !pickUp", "fallback_notified"],
  ["end pickUp !claim !giveUp !arrive stop arrive !arrive", "fallback_notified"],
  ["end pickUp abandon !claim pickUp", "fallback_notified"],
  ["end claim lose", "pending"],
  ["end claim queue lose !claim !accept", "accepted"],
  ["end claim queue accept found !pickUp", "delivered"],
  ["end claim queue accept absent !claim pickUp", "fallback_notified"],
  ["end claim portable arrive confirm pickUp !pickUp abandon pickUp", "delivered"],
  ["end claim portable arrive accept !answer", "accepted"],
  ["end claim portable confirm result !pickUp", "delivered"],
  ["end result !result !claim !pickUp", "suppressed"],
  ["end pickUp result", "suppressed"],
  ["end claim queue accept result !arrive", "suppressed"],
  ["end claim result queue !accept", "suppressed"],
  ["end claim queue result release", "suppressed"],
  ["cancel stopped !claim !pickUp", "suppressed"],
  ["cancel end claim", "delivering"],
];

/** Of a job for which a Goal is paused. */
const GOAL_STORIES: typeof STORIES = [
  ["!resume cancel stopped resume !resume claim", "delivering"],
  ["cancel stopped leave !resume !claim", "suppressed"],
  ["end result resume claim queue accept", "accepted"],
  ["end resume claim queue accept result", "accepted"],
];

Deno.test("delivery moves from state to state as documented", () => {
  for (const story of [...STORIES, ...GOAL_STORIES]) {
    const [steps, status] = story;
    const pausedGoal = GOAL_STORIES.includes(story) ? { createdAt: 1, updatedAt: 2, digest: "" } : undefined;
    let record = sampleRecord({ outcome: undefined, pausedGoal });
    for (const step of steps.split(" ")) {
      const next = transition(record, EVENTS[step.replace("!", "") as Name], AT);
      assert.equal(next === undefined, step.startsWith("!"), `${step} in: ${steps}`);
      record = next ?? record;
    }
    assert.equal(record.delivery.status, status, steps);
  }
});

Deno.test("in any order of events, nothing is sent after an acceptance, or announced after a result or a cancel", () => {
  const names = fc.array(fc.constantFrom(...Object.keys(EVENTS) as Name[]), { maxLength: 60, size: "max" });
  fc.assert(
    fc.property(names, (steps) => {
      let record: RelayRecord = sampleRecord({ outcome: undefined });
      let mayHaveArrived = false;
      let isSilenced = false;
      for (const step of steps) {
        const before = structuredClone(record);
        const next = transition(record, EVENTS[step], AT);
        assert.deepEqual(record, before);
        if (!next) continue;
        const { status } = next.delivery;
        const sends = EVENTS[step].type === "sending" && status === "delivering";
        assert.ok(!(sends && mayHaveArrived));
        assert.ok(!(isSilenced && (sends || step === "pickUp")));
        mayHaveArrived ||= ["accepted", "delivered", "fallback_notified"].includes(status);
        isSilenced ||= step === "result" || (step === "stopped" && record.delivery.status === "suppressed");
        record = next;
      }
    }),
    { seed: 7, numRuns: 1000 },
  );
});
