// Prints what the workspace layer makes of a directory, so that a test can choose the environment.
import process from "node:process";
import { collectEvidence } from "../../src/workspace/evidence/evidence.ts";
import { workspaceFingerprint } from "../../src/workspace/fingerprint.ts";
import { checkWorktreeSupport } from "../../src/workspace/worktree/worktree.ts";

const cwd = process.argv[2];
console.log(JSON.stringify({
  fingerprint: await workspaceFingerprint(cwd),
  evidence: await collectEvidence({ cwd, scope: "default" }),
  refusal: await checkWorktreeSupport(cwd).then(() => null, (error) => error.message),
}));
