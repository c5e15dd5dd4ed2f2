// The variables of the caller's shell. Codex gives an MCP server only those that it names in advance.
import { execFile } from "node:child_process";
import { readFileSync, readlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import process from "node:process";
import { parseArgs, parseEnv, promisify } from "node:util";
import { messageOf, UserError } from "../../base/errors.ts";
import { unlessMissing } from "../../base/files.ts";
import { codexHome, userHome } from "../../base/homes.ts";
import { isWithin, pathsIn, real } from "../../base/paths.ts";
import { statFields } from "../../base/process-identity.ts";
import { preview } from "../../base/text.ts";
import { agentShell } from "../../confinement/scratch.ts";
import type { Variables } from "../../confinement/variables.ts";
import { sandboxWords } from "../../jobs/process/spawn.ts";
import { isCodexId } from "../../relay/record/record.ts";
import { type HostConfig, readConfig } from "../codex-config.ts";
import type { McpCaller } from "./caller.ts";

const PROBE_TIMEOUT_MS = 30_000;
const MAX_ANCESTORS = 5;
const CONFIG_FLAGS = {
  profile: { type: "string", short: "p" },
  config: { type: "string", short: "c", multiple: true },
} as const;
/** A profile may print anything before this. */
const MARK = "\0variables\0";
const PRINT = "printf '\\000variables\\000'; exec /usr/bin/env -0";
/** A probe's proxy goes with its sandbox. */
const PROXY = /_proxy$/i;
/** These describe one shell, or one instance of the sandbox. */
const OF_ONE_SHELL = /^(_|PWD|OLDPWD|SHLVL|CODEX_SANDBOX(_\w+)?)$/;

/** What Codex sets for a command that no person reads, before the profile has its say. */
const UNATTENDED = [
  ["NO_COLOR=1", "TERM=dumb", "COLORTERM=", "CODEX_CI=1", "PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat"],
  ["LANG=C.UTF-8", "LC_CTYPE=C.UTF-8", "LC_ALL=C.UTF-8"],
].flat();

/** In the sandbox, the first bash takes itself for a remote login and runs `.bashrc`, which could undo the rest. */
const NOT_FIRST_SHELL = { SHLVL: "1" };

/** The shell's variables, with a warning if some may be missing. */
export interface ShellVariables {
  variables: Variables;
  warning?: string;
}

function variablesIn(records: string): Variables {
  return Object.fromEntries(
    records.split("\0").flatMap((record) => {
      const [, name, value] = /^([a-z_]\w*)=(.*)$/is.exec(record) ?? [];
      return name && !OF_ONE_SHELL.test(name) ? [[name, value!]] : [];
    }),
  );
}

/** The variables that Codex takes from the .env file in its home. */
export function dotenvOfCodex(): Variables {
  const parsed = parseEnv(unlessMissing(() => readFileSync(join(codexHome(), ".env"), "utf8")) ?? "");
  return Object.fromEntries(Object.entries(parsed).filter(([name]) => !/^CODEX_/i.test(name))) as Variables;
}

/** How the Codex that started this server was itself started, where the system shows it. */
function startOfCodex(codex: string): { env: Variables; policyFlags: string[] } | undefined {
  try {
    for (let pid = process.ppid, hops = 0; hops < MAX_ANCESTORS; pid = Number(statFields(pid)[1]), hops++) {
      if (readlinkSync(`/proc/${pid}/exe`) !== real(codex)) continue;
      const read = (name: string): string => readFileSync(`/proc/${pid}/${name}`, "utf8");
      const { values } = parseArgs({ args: read("cmdline").split("\0"), options: CONFIG_FLAGS, strict: false });
      const overrides = (values.config ?? []).filter((pair) => String(pair).startsWith("shell_environment_policy"));
      return {
        env: { ...variablesIn(read("environ")), ...dotenvOfCodex() },
        policyFlags: [
          ...values.profile ? [`--profile=${values.profile}`] : [],
          ...overrides.map((pair) => `--config=${pair}`),
        ],
      };
    }
  } catch { /* There is no /proc, or it is closed to us. */ }
}

/** The variables of the shell that `argv` starts. It runs the user's profile, so it runs in the caller's sandbox. */
async function probe(
  caller: McpCaller,
  env: NodeJS.ProcessEnv,
  argv: string[],
  flags: string[] = [],
): Promise<Variables> {
  const [codex, subcommand, ...args] = sandboxWords({
    codexExecutable: caller.codex(),
    sandboxState: caller.sandboxState,
  });
  const options = { cwd: caller.cwd, env, timeout: PROBE_TIMEOUT_MS, maxBuffer: Infinity };
  const running = promisify(execFile)(codex!, [subcommand!, ...flags, ...args, ...argv], options);
  running.child.stdin!.end();
  const { stdout } = await running;
  if (!stdout.includes(MARK)) throw new Error("it ended before it had run a command");
  return variablesIn(stdout.slice(stdout.indexOf(MARK) + MARK.length));
}

/** What the policy sets, which a snapshot leaves out. Only `codex sandbox` can say what a `--profile` adds to that. */
async function setByPolicy(caller: McpCaller, config: HostConfig): Promise<Variables> {
  const { policyFlags = [] } = startOfCodex(caller.codex()) ?? {};
  const found = policyFlags.length ? await probe(caller, process.env, ["/bin/sh", "-c", PRINT], policyFlags) : {};
  const isInherited = (name: string, value: string): boolean =>
    name === "PATH" ? value.includes(process.env.PATH ?? "") : value === process.env[name] || PROXY.test(name);
  const added = Object.entries(found).filter((entry) => !isInherited(...entry));
  return { ...config.shell_environment_policy?.set, ...Object.fromEntries(added) };
}

/** Codex saves each thread's login shell, under the policy of that very session, and replays it for each command. */
async function fromSnapshot(caller: McpCaller, snapshot: string, config: HostConfig): Promise<ShellVariables> {
  const replay = `[ -r "$0" ] || exit; . "$0" >/dev/null 2>&1; ${PRINT}`;
  const start = [...UNATTENDED, `HOME=${userHome()}`, `SHLVL=${NOT_FIRST_SHELL.SHLVL}`];
  const saved = await probe(caller, process.env, ["env", "-i", ...start, agentShell(), "-c", replay, snapshot]);
  const variables = { ...saved, ...await setByPolicy(caller, config) };
  // Codex puts the programs that it ships, such as rg, first.
  const shipped = (process.env.PATH ?? "").split(delimiter)
    .filter((folder) =>
      folder.endsWith("codex-path") && isWithin(real(folder), dirname(dirname(real(caller.codex()))))
    );
  return { variables: { ...variables, PATH: [...shipped, variables.PATH].filter(Boolean).join(delimiter) } };
}

/** Without a snapshot, Codex starts a shell on its own environment, as here. `codex sandbox` applies the policy. */
async function fromNewShell(caller: McpCaller, config: HostConfig): Promise<ShellVariables> {
  const { env: inherited, policyFlags } = startOfCodex(caller.codex()) ?? {};
  const argv = ["env", ...UNATTENDED, agentShell(), config.allow_login_shell === false ? "-c" : "-lc", PRINT];
  const found = await probe(caller, { ...process.env, ...inherited }, argv, policyFlags);
  const variables = Object.fromEntries(Object.entries(found).filter(([name]) => !PROXY.test(name)));
  const warning = "Codex keeps no shell snapshot of this conversation, so the job may lack variables that the shell " +
    "has from the terminal. Check any that choose a database, cluster or account.";
  return { variables, warning: inherited ? undefined : warning };
}

async function learn(caller: McpCaller, snapshot: string | undefined): Promise<ShellVariables> {
  try {
    const config = await readConfig(caller.codex(), caller.cwd);
    const isReplayed = snapshot !== undefined && config.allow_login_shell !== false;
    return await (isReplayed ? fromSnapshot(caller, snapshot, config) : fromNewShell(caller, config));
  } catch (error) {
    const cause = preview((error as { stderr?: string }).stderr || messageOf(error), 400);
    throw new UserError(
      `The variables of this conversation's shell could not be read (${cause}), and a job without them could act on ` +
        "the wrong things. Nothing was started. Run the command in your shell, and tell the user.",
    );
  }
}

const known = new Map<string, ShellVariables>();

/** What a command of the caller's has in its environment. It is kept in memory only. Undefined for another client. */
export async function shellVariablesOf(caller: McpCaller): Promise<ShellVariables | undefined> {
  const { threadId, sessionId = threadId } = caller.thread;
  if (!isCodexId(threadId)) return undefined;
  const snapshot = pathsIn(join(codexHome(), "shell_snapshots"), new RegExp(`^${threadId}\\.(\\d+\\.)?sh$`)).at(-1);
  const key = JSON.stringify([snapshot ?? threadId, caller.cwd]);
  if (!known.has(key)) known.set(key, await learn(caller, snapshot));
  const { variables, warning } = known.get(key)!;
  return {
    variables: { ...variables, ...NOT_FIRST_SHELL, CODEX_THREAD_ID: threadId, CODEX_SESSION_ID: sessionId! },
    warning,
  };
}
