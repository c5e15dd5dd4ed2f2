// Keeps searching until two rounds in a row find nothing new, or the rounds or the budget run out.
//   --args '{"target":"SQL built by joining strings"}' --budget 200k
export const meta = {
  name: "until-nothing-new",
  description: "Search in rounds until the search stops turning up anything new",
  whenToUse: "A list that must be complete, when one pass tends to stop early",
  phases: [{ title: "Search" }],
};

if (!args?.target) throw new Error(`Say what to look for: --args '{"target":"…"}'`);
const maxRounds = args.maxRounds ?? 8;
const DRY_ROUNDS_TO_STOP = 2;

const SIGHTINGS = {
  type: "array",
  items: {
    type: "object",
    properties: { file: { type: "string" }, line: { type: "integer", minimum: 1 }, note: { type: "string" } },
    required: ["file", "line", "note"],
  },
};

phase("Search");
const found = new Map();
let [rounds, dryRounds] = [0, 0];
while (dryRounds < DRY_ROUNDS_TO_STOP && rounds < maxRounds && budget.remaining() > 0) {
  const sightings = await agent(
    `Find in this repository: ${args.target}\nSearch in a way that could turn up what a plain grep misses. ` +
      `Leave out these, which are known:\n${[...found.keys()].join("\n") || "(none yet)"}`,
    { schema: SIGHTINGS, label: `round:${++rounds}` },
  );
  // A failed round has shown nothing, least of all that nothing is left.
  if (!sightings) continue;
  const before = found.size;
  for (const sighting of sightings) found.set(`${sighting.file}:${sighting.line}`, sighting);
  dryRounds = found.size === before ? dryRounds + 1 : 0;
  log(`Round ${rounds}: ${found.size - before} new, ${found.size} in all`);
}

return { isExhausted: dryRounds === DRY_ROUNDS_TO_STOP, rounds, found: [...found.values()] };
