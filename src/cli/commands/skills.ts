import { join } from "node:path";
import { UserError } from "../../base/errors.ts";
import { PRODUCT, VERSION } from "../../base/product.ts";
import { codexSkillsRoot, installSkills, isDue, type SkillState, skillStates } from "../../host/skills/folders.ts";
import { refuseInSandbox } from "../../jobs/sandbox.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { SKILLS_FLAGS } from "../table/host.ts";

function linesOf(root: string, skills: SkillState[]): string[] {
  return [
    `in ${root}`,
    ...skills.map(({ name, state }) => `${name}: ${state}`),
    ...skills.some(isDue) ? [`Run: ${PRODUCT} skills --install`] : [],
  ].map((line) => `[skills] ${line}`);
}

/** `skills`. An install that had to leave a folder alone does the rest, and then fails. */
export function main({ flags }: Input<typeof SKILLS_FLAGS>): number {
  if (flags.install) refuseInSandbox("Codex's skills cannot be written");
  const root = codexSkillsRoot();
  const skills = flags.install ? installSkills() : skillStates();
  const action = flags.install ? "install" : "status";
  const record = {
    kind: "ultracode.skills",
    version: 1,
    action,
    packageVersion: VERSION,
    codexSkillsRoot: root,
    skills,
  };
  printAs(flags, record, () => linesOf(root, skills));
  const kept = skills.filter(({ state }) => state === "unmanaged").map(({ name }) => join(root, name));
  if (!flags.install || !kept.length) return 0;
  throw new UserError(
    `Left alone, because it was edited or came from elsewhere: ${kept.join(", ")}. Move it away and install again.`,
  );
}
