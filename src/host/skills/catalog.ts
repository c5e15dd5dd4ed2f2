import authoring from "../../../skills/agent-script-authoring/SKILL.md" with { type: "text" };
import cli from "../../../skills/ultracode-for-codex-cli/SKILL.md" with { type: "text" };
import visuals from "../../../skills/ultracode-for-codex/references/progress-visuals.md" with { type: "text" };
import orchestrator from "../../../skills/ultracode-for-codex/SKILL.md" with { type: "text" };

/** The text of each file of a skill, by its path in the skill's folder. */
export type SkillFiles = Record<string, string>;

/** The skills that `skills --install` writes, by name. */
export const SKILLS: Record<string, SkillFiles> = {
  "ultracode-for-codex": { "SKILL.md": orchestrator, "references/progress-visuals.md": visuals },
  "ultracode-for-codex-cli": { "SKILL.md": cli },
  "agent-script-authoring": { "SKILL.md": authoring },
};
