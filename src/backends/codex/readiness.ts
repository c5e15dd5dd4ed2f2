import process from "node:process";
import { messageOf } from "../../base/errors.ts";
import { findCodex } from "../../codex/locate.ts";
import { type Capabilities, READ_ONLY } from "../backend.ts";
import { OldCodex, providerKeyProblem, signInProblem } from "./checks.ts";
import { CodexServer, type ServerOptions } from "./server.ts";
import { surveyCodex } from "./survey.ts";

/** The choices to check. */
export interface ReadinessOptions {
  command?: string;
  model?: string;
  effort: string;
  cwd: string;
  /** What the settings grant every run. Default: nothing. */
  capabilities?: Capabilities;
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

/** Fills in `report` from a running server. */
async function inspect(
  server: CodexServer,
  options: ReadinessOptions & ServerOptions,
  report: CodexReadiness,
): Promise<void> {
  const { model, effort, env, capabilities = READ_ONLY } = options;
  const { version, codexHome } = await server.identity;
  Object.assign(report.codex, { version, appServerReachable: true });
  const { account: status, config, catalog, confinementProblem } = await surveyCodex(server, options, capabilities);
  const { account, requiresOpenaiAuth } = status;
  const [method, email] = [account?.type ?? null, account?.email ?? null];
  report.auth = { checked: true, loggedIn: account !== null, method, account: email, requiresOpenaiAuth };

  const selected = model ?? catalog.defaultModel();
  const efforts = catalog.efforts(selected);
  report.model = {
    catalogChecked: true,
    selected,
    reasoningEffort: effort,
    reasoningEffortSupported: efforts.length ? efforts.includes(effort) : null,
    supportedReasoningEfforts: efforts,
  };
  const problems = [
    signInProblem(status),
    providerKeyProblem(config, env, codexHome),
    catalog.modelProblem(selected),
    catalog.effortProblem(selected, effort),
    await confinementProblem(capabilities),
  ].filter((problem) => problem !== undefined);
  report.ready = problems.length === 0;
  const writing = report.ready && await confinementProblem({ ...capabilities, write: "workspace" });
  const caveat = writing ? ` With --agent-file-write workspace it would not be: ${writing}` : "";
  report.detail = problems.join(" ") || `Codex is ready to run agents on ${selected}.${caveat}`;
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
  let server: CodexServer | undefined;
  try {
    report.codex.command = findCodex(command);
    report.codex.installed = true;
    const serverOptions = { command: report.codex.command, cwd, env };
    server = await CodexServer.start(serverOptions, [], new AbortController().signal);
    await inspect(server, { ...options, ...serverOptions }, report);
  } catch (error) {
    if (error instanceof OldCodex) Object.assign(report.codex, { version: error.version, appServerReachable: true });
    report.detail = messageOf(error);
  }
  await server?.stop();
  return report;
}
