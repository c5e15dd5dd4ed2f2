// The user's Codex rules for commands.
import { join } from "node:path";
import { invalidInput, UserError } from "../base/errors.ts";
import { codexHome } from "../base/homes.ts";
import { pathsIn } from "../base/paths.ts";
import { preview, shellCommand } from "../base/text.ts";
import { findCodex } from "../codex/locate.ts";
import { projectDirectories } from "../git/project.ts";
import { runCodex } from "./codex-config.ts";

const SYSTEM_CONFIG = "/etc/codex";
const MAX_COMMANDS = 200;

interface RulesAnswer {
  decision?: string;
  matchedRules: { prefixRuleMatch?: { decision: string; justification?: string } }[];
}

/** An untrusted project's rules count too, since only those that refuse are obeyed. */
function ruleFiles(cwd: string): string[] {
  const layers = [SYSTEM_CONFIG, codexHome(), ...projectDirectories(cwd).map((above) => join(above, ".codex"))];
  return [...new Set(layers)].flatMap((layer) => pathsIn(join(layer, "rules"), /\.rules$/));
}

/** `argv`, and each command that it would run through a shell or a wrapper such as `env`. */
async function commandsIn(argv: string[]): Promise<string[][]> {
  const { commandForms } = await import("./command-forms.ts");
  const commands = new Map(commandForms(argv).map((words) => [JSON.stringify(words), words]));
  if (commands.size <= MAX_COMMANDS) return [...commands.values()];
  throw invalidInput(`The line has more than ${MAX_COMMANDS} commands to check against the user's rules. Shorten it.`);
}

async function askRules(codex: string, files: string[], words: string[]): Promise<RulesAnswer> {
  const rules = files.flatMap((file) => ["--rules", file]);
  return JSON.parse(
    await runCodex(codex, ["execpolicy", "check", "--resolve-host-executables", ...rules, "--", ...words]),
  );
}

/** A refusal by the user's rules. It quotes the command. */
export class RuleRefusal extends UserError {}

/** Refuses a command that the user's rules forbid, or that they want to be asked about, as a job cannot ask. */
export async function checkRules(argv: string[], cwd: string, codex: string): Promise<void> {
  const files = ruleFiles(cwd);
  if (!files.length) return;
  for (const words of await commandsIn(argv)) {
    const { decision = "allow", matchedRules } = await askRules(codex, files, words);
    if (decision === "allow") continue;
    const reason = matchedRules.map((rule) => rule.prefixRuleMatch).find((rule) => rule?.decision === decision);
    const what = `${preview(shellCommand(words))}${reason?.justification ? ` (${preview(reason.justification)})` : ""}`;
    throw new RuleRefusal(
      decision === "prompt"
        ? `The user's rules want approval for ${what}, and a job cannot ask. Run it in your shell, where Codex can.`
        : `The user's rules forbid ${what}. Nothing was started. Do not look for another way to run it.`,
    );
  }
}

/** Whether a rule speaks of any of these commands. Codex then lets it out of the sandbox, asks, or refuses. */
export async function isRuledOn(commands: string[][], cwd: string, codex?: string): Promise<boolean> {
  const files = ruleFiles(cwd);
  for (const words of files.length ? commands.slice(0, MAX_COMMANDS) : []) {
    if ((await askRules(codex ?? findCodex(), files, words)).decision) return true;
  }
  return false;
}
