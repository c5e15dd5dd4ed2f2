// What a run and `setup` both learn from Claude Code before any spend.
import { abortable } from "../../base/async.ts";
import { invalidInput } from "../../base/errors.ts";
import { ClaudeChild } from "./child.ts";
import { SIGN_IN } from "./failures.ts";
import type { Installation, Purpose } from "./launch.ts";
import { ClaudeModels } from "./models.ts";
import { type Greeting, OUTPUT_TOOL, SEARCH_TOOL, type TurnStart } from "./protocol.ts";
import { TOOL_NAMES } from "./tools.ts";

/** The one that the tests run. An older one may ignore, in silence, what keeps it from reading files and from spending. */
const OLDEST_CLAUDE = "2.1.358";

const DEADLINE_MS = 60_000;

/** The user's Claude Code, as agents will find it. */
export interface Survey {
  version: string;
  models: ClaudeModels;
  hasSubscription: boolean;
  canSearch: boolean;
}

/** Why a turn that begins with these tools cannot go on. */
export function toolsProblem(tools: string[], { webSearch, schema }: Omit<Purpose, "cwd">): string | undefined {
  const needed = [...TOOL_NAMES, ...schema ? [OUTPUT_TOOL] : []];
  const stray = tools.find((name) => !needed.includes(name) && !(webSearch && name === SEARCH_TOOL));
  if (stray) return `Claude Code gives agents the tool ${stray}, which is not confined. Check its managed settings.`;
  const missing = needed.find((name) => !tools.includes(name));
  return missing && refusalOf(missing);
}

/** What is said when Claude Code keeps a tool from agents. */
export function refusalOf(tool: string): string {
  return `Claude Code keeps agents from the tool ${tool}. Remove the rule that covers it from your Claude Code settings.`;
}

function greetingProblem({ claude_code_version: version = "0", account = {} }: Greeting): string | undefined {
  if (version.localeCompare(OLDEST_CLAUDE, "en", { numeric: true }) < 0) {
    return `This Claude Code is too old: agents need ${OLDEST_CLAUDE} or later. Update it with \`claude update\`.`;
  }
  const { apiProvider = "firstParty", apiKeySource, tokenSource, subscriptionType } = account;
  const hasCredential = [apiKeySource, tokenSource, subscriptionType].some((source) => source && source !== "none");
  return apiProvider === "firstParty" && !hasCredential ? `Claude Code is not signed in. ${SIGN_IN}` : undefined;
}

/** Asks a process, which makes no request. Rejects with a `WorkflowError` if it says that agents cannot run. */
export async function surveyClaude(installation: Installation, cwd: string, signal: AbortSignal): Promise<Survey> {
  let onStart: (start: TurnStart) => void;
  const starting = new Promise<TurnStart>((resolve) => onStart = resolve);
  const purpose = { cwd, webSearch: true };
  const child = new ClaudeChild(installation, purpose, {
    event: (event) => event.type === "system" && event.subtype === "init" && onStart(event),
    toolCalled: () => {},
  });
  const ends = [signal, child.ended, AbortSignal.timeout(DEADLINE_MS)];
  try {
    const greeting = await abortable(child.initialize([]), ...ends);
    const unfit = greetingProblem(greeting);
    if (unfit) throw invalidInput(unfit);
    // Only the start of a turn names the tools and the user's default model.
    child.say("This is not for the model.", false);
    const { model, tools } = await abortable(starting, ...ends);
    const problem = toolsProblem(tools, purpose);
    if (problem) throw invalidInput(problem);
    const { apiKeySource = "none", tokenSource = "", subscriptionType } = greeting.account ?? {};
    return {
      version: greeting.claude_code_version!,
      models: new ClaudeModels(greeting.models ?? [], model),
      hasSubscription: apiKeySource === "none" && (Boolean(subscriptionType) || /OAUTH|claude\.ai/.test(tokenSource)),
      canSearch: tools.includes(SEARCH_TOOL),
    };
  } finally {
    await (signal.aborted ? child.stop() : child.leave());
  }
}

/** What is said of a Claude Code that gave no survey. */
export function notReady(reason: string): string {
  return `Claude Code is not ready. ${reason}\nCheck that \`claude\` runs and is version ${OLDEST_CLAUDE} or later.`;
}
