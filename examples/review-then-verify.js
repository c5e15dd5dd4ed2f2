// Reviews a directory from several angles, and has a second agent try to refute each claim.
//   --args '{"path":"src"}'
export const meta = {
  name: "review-then-verify",
  description: "Review code from several angles, and keep only the claims that survive a sceptic",
  whenToUse: "An audit of existing code. For a pending change, use the built-in code-review",
  phases: [
    { title: "Review", detail: "one reviewer for each angle" },
    { title: "Verify", detail: "one sceptic for each claim" },
  ],
};

const path = args?.path ?? ".";
const angles = args?.angles ?? ["wrong results", "security", "error handling"];

const CLAIMS = {
  type: "array",
  maxItems: 8,
  items: {
    type: "object",
    properties: { file: { type: "string" }, line: { type: "integer", minimum: 1 }, problem: { type: "string" } },
    required: ["file", "line", "problem"],
  },
};
const VERDICT = {
  type: "object",
  properties: { isReal: { type: "boolean" }, reasoning: { type: "string" } },
  required: ["isReal", "reasoning"],
};

function review(angle) {
  return agent(
    `Review the code under ${path} for one kind of defect: ${angle}. Report only what you can tie to a line and to ` +
      "an input that triggers it. An empty list is a good answer.",
    { schema: CLAIMS, label: `review:${angle}`, phase: "Review" },
  );
}

async function verify(claim) {
  const verdict = await agent(
    `A reviewer claims that ${claim.file}:${claim.line} has this defect: ${claim.problem}\n` +
      "Read the code and its callers, and try to show that the claim is wrong. Call it real only if you cannot.",
    { schema: VERDICT, label: `verify:${claim.file}:${claim.line}`, phase: "Verify" },
  );
  return { ...claim, ...verdict };
}

// A pipeline, so that the claims of a quick reviewer are checked while a slow one still reads.
const byAngle = await pipeline(angles, review, (claims) => claims && Promise.all(claims.map(verify)));
const claims = byAngle.filter(Boolean).flat();

return {
  confirmed: claims.filter((claim) => claim.isReal === true),
  refuted: claims.filter((claim) => claim.isReal === false).length,
  unverified: claims.filter((claim) => claim.isReal === undefined),
  anglesNotReviewed: angles.filter((_, index) => !byAngle[index]),
};
