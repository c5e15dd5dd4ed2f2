import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { spawnAppServer } from "../../src/codex/child.ts";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
import { type ScriptedModelOptions, startScriptedModel } from "../../tools/scripted-model.ts";
import { scratch, until, writeFiles } from "./scratch.ts";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(REPOSITORY, "npm/dist/cli.js");
export const ACCEPT = "--accept-llm-guide=v1";
/** For a custom provider, so that a fault reaches us at once. The built-in provider's retries cannot be turned off. */
export const NO_CODEX_RETRIES = "request_max_retries = 0\nstream_max_retries = 0";

/** A script with no description, so of the ultracode dialect. */
export const ultracode = (body: string) => `export const meta = { name: "test" }\n${body}`;
export const portable = (body: string) => `export const meta = { name: "test", description: "A test" }\n${body}`;

export function jsonLines(text: string) {
  return text.split("\n").slice(0, -1).filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
}

/** The live processes whose environment mentions `marker`. Linux only: elsewhere there are none. */
function processesWith(marker: string) {
  if (process.platform !== "linux") return [];
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name)).filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, "latin1").includes(marker);
    } catch {
      return false;
    }
  }).map(Number);
}

/** A process's arguments, joined by spaces. Empty once it is gone. */
export function argumentsOf(pid: number) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
  } catch {
    return "";
  }
}

export interface WorldOptions extends ScriptedModelOptions {
  /** The Codex binary on PATH. */
  codex?: string;
  /** Runs the program as `nobody` if the tests run as root. */
  isUnprivileged?: boolean;
}

type HookRequests = {
  "hooks/list": { params: unknown; result: { data: [{ hooks: { key: string; currentHash: string }[] }] } };
};

const NOBODY = 65534;

/** Copies the program and Codex to where any user can run them. */
function copyPrograms(directory: string, codex: string) {
  cpSync(dirname(CLI), join(directory, "dist"), { recursive: true });
  cpSync(join(codex, "../.."), join(directory, "codex"), { recursive: true });
  return { cli: join(directory, "dist/cli.js"), codex: join(directory, "codex/bin", basename(codex)) };
}

/** A user's machine in small: a home, a project, the real Codex on PATH, signed in, and a scripted model behind it. */
export async function createWorld({ codex = PINNED_CODEX, isUnprivileged, ...modelOptions }: WorldOptions = {}) {
  const root = scratch();
  const inRoot = (name: string) => join(root.path, name);
  const [home, project, bin, tmp] = [inRoot("home"), inRoot("project"), inRoot("bin"), inRoot("tmp")];
  for (const directory of [home, project, bin, tmp]) mkdirSync(directory);
  const user = isUnprivileged && process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  const programs = user ? copyPrograms(inRoot("programs"), codex) : { cli: CLI, codex };
  symlinkSync(programs.codex, join(bin, basename(codex)));
  const codexHome = join(home, ".codex");
  const stateRoot = join(home, ".ultracode-for-codex");
  const model = await startScriptedModel(codexHome, modelOptions);
  const env: Record<string, string> = {
    HOME: home,
    CODEX_HOME: codexHome,
    TMPDIR: tmp,
    PATH: `${bin}${delimiter}${process.env.PATH}`,
    // Codex reads the whole trust store for each thread, which is half of an agent's cost here.
    SSL_CERT_DIR: tmp,
    ...model.env,
  };

  /** Starts the built program. */
  function start(args: string[], options: { env?: Record<string, string>; cwd?: string; input?: string } = {}) {
    if (user) execFileSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, root.path]);
    // Through `env`, because Deno runs itself in place of a child named `node`.
    const child = spawn("env", ["node", programs.cli, ...args], {
      ...user,
      cwd: options.cwd ?? project,
      env: { ...env, ...options.env },
    });
    child.stdin.on("error", () => {}).end(options.input);
    const output = {
      stdout: "",
      stderr: "",
      code: null as number | null,
      get json() {
        assert.notEqual(this.stdout, "", `nothing on stdout; stderr:\n${this.stderr}`);
        return JSON.parse(this.stdout);
      },
      get events() {
        return jsonLines(this.stderr);
      },
      named(event: string) {
        return this.events.filter((line) => line.event === event);
      },
      get runId() {
        return this.named("workflow.started").at(-1)?.runId;
      },
    };
    child.stdout.setEncoding("utf8").on("data", (text) => output.stdout += text);
    child.stderr.setEncoding("utf8").on("data", (text) => output.stderr += text);
    const done = once(child, "close").then(([code]) => Object.assign(output, { code }));
    return { pid: child.pid!, output, done };
  }

  /** Every process that this world has started, detached ones too. */
  const processes = () => processesWith(`${root.path}/`);

  /** kill -9 of the whole tree. */
  function killAll() {
    return until("every process is gone", () => {
      const pids = processes();
      for (const pid of pids) {
        try {
          process.kill(pid, "SIGKILL");
        } catch { /* It ended by itself. */ }
      }
      return pids.length === 0;
    });
  }

  const configPath = join(codexHome, "config.toml");
  const readConfig = () => readFileSync(configPath, "utf8");
  const editConfig = (edit: (text: string) => string) => writeFileSync(configPath, edit(readConfig()));
  const attached = ["run", ACCEPT, "--execution", "attached"];
  return {
    root: root.path,
    home,
    project,
    codexHome,
    stateRoot,
    model,
    env,
    start,
    processes,
    killAll,
    readConfig,
    editConfig,
    /** Adds settings to the provider of a world whose account is `custom`. */
    editProvider(toml: string) {
      assert.equal(modelOptions.account, "custom");
      editConfig((text) => text.replace("wire_api", `${toml}\nwire_api`));
    },
    /** Trusts every hook of the config, as the user would in Codex. */
    async trustHooks() {
      const { client, exited } = spawnAppServer<HookRequests>({ command: codex, cwd: project, env });
      await client.initialize();
      const { data: [{ hooks }] } = await client.request("hooks/list", { cwds: [project] });
      client.end("done");
      await exited;
      for (const { key, currentHash } of hooks) {
        editConfig((text) => `${text}\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`);
      }
    },
    cli: (...args: string[]) => start(args).done,
    /** Starts an attached run. */
    startRun: (...args: string[]) => start([...attached, ...args]),
    /** Runs attached, to the end. */
    run: (...args: string[]) => start([...attached, ...args]).done,
    writeSettings: (settings: unknown) => writeFiles(stateRoot, { "settings.json": JSON.stringify(settings) }),
    async [Symbol.asyncDispose]() {
      await killAll();
      await model.close();
      root[Symbol.dispose]();
    },
  };
}

export type World = Awaited<ReturnType<typeof createWorld>>;
