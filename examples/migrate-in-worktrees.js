// Carries out one migration in many places at once, each in a worktree of its own.
//   --args '{"change":"replace moment with date-fns","check":"npm test"}' --agent-file-write enabled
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

if (!args?.change) throw new Error(`Say what to migrate: --args '{"change":"…"}'`);
const check = args.check ?? "npm test";
const ROUNDS = 3;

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
const parts = await agent(
  `Find every place that this migration touches: ${args.change}\n` +
    "Group the files into parts that can be changed separately. No file may be in two parts.",
  { schema: PARTS, label: "survey" },
);
if (!parts) return null;

phase("Migrate");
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
    if (review?.isSound) return worktree(part.name).keep(`Migrate ${part.name}: ${args.change}`);
    if (round < ROUNDS) await agent(`Mend this:\n${review?.problems ?? tests.stdout + tests.stderr}`, at);
  }
  return worktree(part.name).discard();
}));

const names = parts.map((part) => part.name);
return {
  migrated: names.filter((_, index) => verdicts[index]?.kept),
  needsAttention: names.filter((_, index) => !verdicts[index]?.kept),
};
