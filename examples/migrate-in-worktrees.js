// Carries out one migration in many places at once, each in a worktree of its own.
//   --args '{"change":"replace moment with date-fns","check":"npm test"}' --agent-file-write enabled
// Then: ultracode-for-codex worktrees diff <run>, and worktrees apply <run>.
export const meta = {
  name: "migrate-in-worktrees",
  description: "Split a migration into independent parts, and have each made in its own worktree",
  whenToUse: "The same mechanical change is needed across many packages or directories",
  phases: [
    { title: "Survey", detail: "find the parts that need the change" },
    { title: "Migrate", detail: "one agent and one worktree for each part" },
  ],
};

if (!args?.change) throw new Error(`Say what to migrate: --args '{"change":"…"}'`);
const check = args.check ? `Then run \`${args.check}\`, and mend what your change broke.` : "";

const PARTS = {
  type: "array",
  maxItems: 40,
  items: {
    type: "object",
    properties: { name: { type: "string" }, paths: { type: "array", minItems: 1, items: { type: "string" } } },
    required: ["name", "paths"],
  },
};
const OUTCOME = {
  type: "object",
  properties: { isComplete: { type: "boolean" }, notes: { type: "string" } },
  required: ["isComplete", "notes"],
};

phase("Survey");
const parts = await agent(
  `Find every place that this migration touches: ${args.change}\n` +
    "Group the files into parts that can be changed separately. No file may be in two parts.",
  { schema: PARTS, label: "survey" },
);
if (!parts) return null;

phase("Migrate");
const outcomes = await parallel(parts.map((part) => () =>
  agent(
    `Carry out this migration: ${args.change}\nChange only these paths; others are handling the rest:\n` +
      `${part.paths.join("\n")}\n${check}`,
    { schema: OUTCOME, label: `migrate:${part.name}`, isolation: "worktree" },
  )
));

const report = parts.map((part, index) => ({ part: part.name, ...outcomes[index] }));
return {
  migrated: report.filter((row) => row.isComplete),
  needsAttention: report.filter((row) => !row.isComplete),
};
