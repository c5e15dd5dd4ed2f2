// Carries out one migration in many places at once, each in a worktree of its own.
//   --arg change="replace moment with date-fns" --arg check="npm test" --allow worktree
// Then: ultracode-for-codex worktrees diff <run>, and worktrees apply <run> --commit.
export const meta = {
  name: "migrate-in-worktrees",
  description: "Split a migration into independent parts, and keep each one that passes its tests and a review",
  whenToUse: "The same mechanical change is needed across many packages or directories",
  phases: [
    { title: "Survey", detail: "find the parts that need the change" },
    { title: "Migrate", detail: "edit, test and review each part in its own worktree" },
  ],
};

if (!args?.change) throw new Error(`Say what to migrate: --arg change=…`);
const check = args.check ?? "npm test";
const ROUNDS = 3;
const tailOf = ({ stdout, stderr }) => (stdout + stderr).slice(-4000);

const PARTS = {
  type: "array",
  maxItems: 40,
  items: {
    type: "object",
    properties: { name: { type: "string" }, paths: { type: "array", minItems: 1, items: { type: "string" } } },
    required: ["name", "paths"],
  },
};
const VERDICT = {
  type: "object",
  properties: { problems: { type: "string" }, isSound: { type: "boolean" } },
  required: ["problems", "isSound"],
};

phase("Survey");
// A check that fails before any edit would have every part paid for, and then discarded.
const baseline = await exec(check, { worktree: "baseline" });
await worktree("baseline").discard();
if (!baseline.ok) throw new Error(`${check} fails before any change:\n${tailOf(baseline)}`);

const parts = await agent(
  `Find every place that this migration touches: ${args.change}\n` +
    "Group the files into parts that can be changed separately. No file may be in two parts.",
  { schema: PARTS, label: "survey" },
);
if (!parts) return null;

phase("Migrate");
const problems = {};
const verdicts = await parallel(parts.map((part) => async () => {
  const at = { worktree: part.name, thread: part.name, label: `migrate:${part.name}` };
  await agent(`Carry out this migration: ${args.change}\nChange only these paths:\n${part.paths.join("\n")}`, at);
  for (let round = 1; round <= ROUNDS; round++) {
    const tests = await exec(check, { worktree: part.name });
    const review = tests.ok && await agent(
      `Review this change, which is meant to ${args.change}. It is in the files here.\n\n${await worktree(part.name)
        .diff()}`,
      { worktree: part.name, readOnly: true, schema: VERDICT, label: `review:${part.name}` },
    );
    // The reviewer failed, which says nothing of the change: a resume asks again.
    if (review === null) return null;
    if (review.isSound) return worktree(part.name).keep(`Migrate ${part.name}: ${args.change}`);
    problems[part.name] = review.problems ?? tailOf(tests);
    if (round < ROUNDS) await agent(`Mend this:\n${problems[part.name]}`, at);
  }
  await worktree(part.name).discard();
  // Throwing makes the run partial.
  throw new Error(`${part.name} did not pass in ${ROUNDS} rounds.`);
}));

const names = parts.map((part) => part.name);
return {
  migrated: names.filter((_, index) => verdicts[index]?.kept),
  needsAttention: names.filter((_, index) => !verdicts[index]?.kept).map((name) => ({
    name,
    problem: problems[name] ?? null,
  })),
};
