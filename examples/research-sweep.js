// Splits a question into leads, follows them side by side, and writes one answer with its sources.
//   --args '{"question":"Which queue fits our job runner?"}' --agent-web-search enabled
export const meta = {
  name: "research-sweep",
  description: "Answer a broad question by following several leads at once",
  whenToUse: "A question that takes many searches, in the repository or on the web",
  needs: ["search"],
  phases: [{ title: "Plan" }, { title: "Search", detail: "one agent for each lead" }, { title: "Answer" }],
};

const question = typeof args === "string" ? args : args?.question;
if (!question) throw new Error(`Ask something: --args '{"question":"…"}'`);

const LEADS = { type: "array", minItems: 2, maxItems: 8, items: { type: "string" } };
const FACTS = {
  type: "array",
  items: {
    type: "object",
    properties: { fact: { type: "string" }, source: { type: "string", description: "A URL, or a path and line" } },
    required: ["fact", "source"],
  },
};

phase("Plan");
const leads = await agent(`Split this question into narrower ones that do not overlap: ${question}`, {
  schema: LEADS,
  label: "plan",
});
if (!leads) return null;

phase("Search");
const found = await parallel(
  leads.map((lead, index) => () =>
    agent(`Research this, as part of "${question}": ${lead}\nGive only facts whose source you opened yourself.`, {
      schema: FACTS,
      label: `lead:${index + 1}`,
    })
  ),
);
const facts = found.filter(Boolean).flat();
const notResearched = leads.filter((_, index) => !found[index]);
log(`${facts.length} facts from ${leads.length - notResearched.length} of ${leads.length} leads`);

phase("Answer");
const answer = await agent(
  `Answer "${question}" from these facts alone, citing each source. Say where they disagree or run out.\n` +
    `Facts: ${JSON.stringify(facts)}\nNot researched: ${JSON.stringify(notResearched)}`,
  { label: "answer", effort: "high" },
);

return { answer, facts, notResearched };
