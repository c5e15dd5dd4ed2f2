// Gets several designs for one problem, and has independent judges rank them.
//   --args '{"problem":"Make the importer resumable"}'
// With --agent-providers claude, the drafts and the votes are shared between two vendors.
export const meta = {
  name: "judge-panel",
  description: "Draft rival designs, and let a panel of judges choose among them",
  whenToUse: "A decision with several plausible answers, where a first idea would win by default",
  phases: [{ title: "Propose", detail: "one design for each stance" }, { title: "Judge", detail: "one vote each" }],
};

if (!args?.problem) throw new Error(`State the problem: --args '{"problem":"…"}'`);
const stances = args.stances ?? ["the smallest change", "the easiest to maintain", "the hardest to misuse"];
const judges = args.judges ?? 3;
// Models favour their own kind of writing, so each vendor that the run grants takes its turn.
const vendors = [undefined, ...budget.providers ?? []];
const vendorFor = (turn) => vendors[turn % vendors.length];

phase("Propose");
const drafts = await parallel(
  stances.map((stance, turn) => () =>
    agent(`Read the relevant code, then design ${stance} that solves this, in under 400 words: ${args.problem}`, {
      label: `propose:${stance}`,
      provider: vendorFor(turn),
    })
  ),
);
const designs = stances.map((stance, index) => ({ id: `design-${index + 1}`, stance, text: drafts[index] }))
  .filter((design) => design.text);
if (designs.length < 2) throw new Error("Fewer than two designs came back, so there is nothing to judge.");

const VOTE = {
  type: "object",
  properties: { best: { enum: designs.map((design) => design.id) }, reason: { type: "string" } },
  required: ["best", "reason"],
};

phase("Judge");
const ballots = await parallel(Array.from({ length: judges }, (_, judge) => () => {
  // Each judge meets the designs in another order, since models favour what they read first.
  const order = designs.map((_, index) => designs[(index + judge) % designs.length]);
  const texts = order.map((design) => `## ${design.id}\n${design.text}`).join("\n\n");
  return agent(`Check each design against the code, and choose the best for: ${args.problem}\n\n${texts}`, {
    schema: VOTE,
    label: `judge:${judge + 1}`,
    effort: "high",
    provider: vendorFor(judge + 1),
  });
}));

const votes = ballots.filter(Boolean);
const ranking = designs
  .map((design) => ({ ...design, reasons: votes.filter((vote) => vote.best === design.id).map((vote) => vote.reason) }))
  .sort((a, b) => b.reasons.length - a.reasons.length);
const isDecided = ranking[0].reasons.length > ranking[1].reasons.length;
return { winner: isDecided ? ranking[0].id : null, votesCast: votes.length, ranking };
