import process from "node:process";
import { checkClaude, type ClaudeReadiness } from "../../backends/claude/readiness.ts";
import { checkCodex, type CodexReadiness } from "../../backends/codex/readiness.ts";
import { refuseInSandbox } from "../../base/codex-sandbox.ts";
import { PRODUCT, VERSION } from "../../base/product.ts";
import { capabilitiesOf } from "../../engine/agent/profile.ts";
import { offeredVersion, staleReminders } from "../../host/plugin/layout.ts";
import { codexSkillsRoot, type SkillState, skillStates } from "../../host/skills.ts";
import { projectDirectory } from "../../run/plan/select.ts";
import { loadSettings } from "../../settings/load.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { SETUP_FLAGS } from "../table/run.ts";

interface Setup extends CodexReadiness {
  claude: ClaudeReadiness;
  skills: SkillState[];
  pluginVersion: string | null;
  reminders: string[];
}

function linesOf(setup: Setup, effort: string): string[] {
  const { ready, codex, auth, model, detail, claude, skills, pluginVersion, reminders } = setup;
  const signIn = auth.loggedIn ? auth.method : auth.requiresOpenaiAuth === false ? "not needed" : "none";
  return [
    `package ${VERSION} on Node ${process.versions.node}`,
    `Codex: ${codex.installed ? `${codex.version ?? "unknown version"} at ${codex.command}` : "not found"}`,
    ...auth.checked ? [`sign-in: ${signIn}`] : [],
    ...model.selected ? [`model: ${model.selected} at ${effort} effort`] : [],
    `Claude Code, which is optional: ${
      claude.installed ? `${claude.version ?? "unknown version"} at ${claude.command}. ${claude.detail}` : "not found"
    }`,
    ...skills.map(({ name, state }) => `skill ${name}: ${state}`),
    `plugin: ${pluginVersion ? `${pluginVersion} was installed; ${PRODUCT} plugin --plain checks it` : "missing"}`,
    ...reminders,
    `${ready ? "ready" : "not ready"}: ${detail}`,
    ...skills.some(({ state }) => state === "missing")
      ? [`To use workflows from inside Codex, add the skills: ${PRODUCT} skills --install`]
      : [],
    ...pluginVersion ? [] : [`To let Codex start jobs from its sandbox, add the plugin: ${PRODUCT} plugin --install`],
  ].map((line) => `[setup] ${line}`);
}

/** `setup`, also called `doctor`. */
export async function setupCommand({ flags }: Input<typeof SETUP_FLAGS>): Promise<number> {
  refuseInSandbox("Codex itself cannot run");
  const { run: settings } = await loadSettings();
  const effort = flags["reasoning-effort"] ?? settings.reasoningEffort;
  const cwd = projectDirectory(flags.cwd);
  const choices = { command: flags.command, model: flags.model, cwd };
  const readiness = await checkCodex({ ...choices, effort, capabilities: capabilitiesOf(settings) });
  const claude = await checkClaude({ codex: readiness.codex.command, cwd });
  const trial = flags.try && readiness.ready
    ? await (await import("../../run/trial.ts")).runTrial({ ...choices, reasoningEffort: effort })
    : null;
  const skills = skillStates();
  const record = {
    kind: "ultracode.setup",
    version: 2,
    packageVersion: VERSION,
    nodeVersion: process.version,
    ...readiness,
    ...trial && { ready: trial.passed, detail: trial.passed ? `${readiness.detail} ${trial.detail}` : trial.detail },
    trial,
    claude,
    codexSkillsRoot: codexSkillsRoot(),
    skills,
    pluginVersion: offeredVersion() ?? null,
    reminders: staleReminders(skills),
  };
  printAs(flags, record, () => linesOf(record, effort));
  return record.ready ? 0 : 1;
}
