import process from "node:process";
import { abortable } from "../base/abortable.ts";
import { messageOf } from "../base/errors.ts";
import { providerKeyProblem, sandboxProblem, signInProblem } from "./checks.ts";
import { findCodex } from "./locate.ts";
import { listModels, ModelCatalog } from "./models.ts";
import { CodexServer } from "./server.ts";

const DEADLINE_MS = 30_000;

/** The choices to check. */
export interface ReadinessOptions {
  command?: string;
  model?: string;
  effort: string;
  cwd: string;
  /** Default: this process's environment. */
  env?: NodeJS.ProcessEnv;
}

/** Codex's part of the setup record. What could not be learned is null. */
export interface CodexReadiness {
  ready: boolean;
  codex: { command: string; installed: boolean; version: string | null; appServerReachable: boolean };
  auth: {
    checked: boolean;
    loggedIn: boolean;
    method: string | null;
    account: string | null;
    requiresOpenaiAuth: boolean | null;
  };
  model: {
    catalogChecked: boolean;
    selected: string | null;
    reasoningEffort: string;
    reasoningEffortSupported: boolean | null;
    supportedReasoningEfforts: string[];
  };
  /** What to do next, or that all is well. */
  detail: string;
}

/** Fills in `report` from a running server, and returns what stands in the way. */
async function inspect(
  server: CodexServer,
  { model, effort, cwd, env = process.env }: ReadinessOptions,
  report: CodexReadiness,
): Promise<string[]> {
  const { userAgent, codexHome } = await server.identity;
  report.codex.appServerReachable = true;
  report.codex.version = userAgent.match(/\/(\S+)/)?.[1] ?? null;

  const status = await server.client.request("account/read", {});
  const { account, requiresOpenaiAuth } = status;
  const [method, email] = [account?.type ?? null, account?.email ?? null];
  report.auth = { checked: true, loggedIn: account !== null, method, account: email, requiresOpenaiAuth };

  const { config } = await server.userSetup(cwd);
  const catalog = new ModelCatalog(await listModels(server.client), config);
  const selected = model ?? catalog.defaultModel();
  const efforts = catalog.efforts(selected);
  report.model = {
    catalogChecked: true,
    selected,
    reasoningEffort: effort,
    reasoningEffortSupported: efforts.length ? efforts.includes(effort) : null,
    supportedReasoningEfforts: efforts,
  };
  return [
    signInProblem(status),
    providerKeyProblem(config, env, codexHome),
    catalog.modelProblem(selected),
    catalog.effortProblem(selected, effort),
    await sandboxProblem(server.client, cwd),
  ].filter((problem) => problem !== undefined);
}

/** Checks, with no model request, that agents could run. Never throws. */
export async function checkCodex(options: ReadinessOptions): Promise<CodexReadiness> {
  const { command, model, effort, cwd, env = process.env } = options;
  const report: CodexReadiness = {
    ready: false,
    codex: { command: command ?? "codex", installed: false, version: null, appServerReachable: false },
    auth: { checked: false, loggedIn: false, method: null, account: null, requiresOpenaiAuth: null },
    model: {
      catalogChecked: false,
      selected: model ?? null,
      reasoningEffort: effort,
      reasoningEffortSupported: null,
      supportedReasoningEfforts: [],
    },
    detail: "",
  };
  const deadline = AbortSignal.timeout(DEADLINE_MS);
  let server: CodexServer | undefined;
  try {
    report.codex.command = findCodex(command);
    report.codex.installed = true;
    server = await CodexServer.start({ command: report.codex.command, cwd, env }, [], deadline);
    const problems = await abortable(inspect(server, options, report), deadline);
    report.ready = problems.length === 0;
    report.detail = problems.join(" ") || `Codex is ready to run agents on ${report.model.selected}.`;
  } catch (error) {
    report.detail = deadline.aborted ? `Codex did not answer within ${DEADLINE_MS / 1000} s.` : messageOf(error);
  }
  await server?.stop();
  return report;
}
