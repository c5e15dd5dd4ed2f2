import type { Buffer } from "node:buffer";
import { type ChildProcess, spawn } from "node:child_process";
import process from "node:process";
import { stripVTControlCharacters } from "node:util";
import { hasCode } from "../base/errors.ts";
import { LineSplitter } from "../base/lines.ts";
import { AppServerClient, type ClientOptions, type MethodTable } from "./client.ts";
import type { Requests } from "./protocol.ts";

const STDERR_CHARACTERS = 4000;
const EXIT_GRACE_MS = 3000;
const LAST_WORDS_MS = 200;

/** How to start an app-server. */
export interface ChildOptions extends ClientOptions {
  command: string;
  /** Arguments after `app-server`. */
  args?: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Gets each line of its stderr. */
  onLog?(line: string): void;
}

/** An app-server that is our child. Ending its client ends it. */
export interface AppServerChild<Methods extends MethodTable<Methods>> {
  client: AppServerClient<Methods>;
  /** Resolves once the process is gone. */
  exited: Promise<void>;
}

function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid !== undefined) process.kill(process.platform === "win32" ? pid : -pid, "SIGKILL");
  } catch (error) {
    if (!hasCode(error, "ESRCH", "EPERM")) throw error;
  }
}

/** The end of stderr without log lines, which seldom concern the exit. */
function lastWords(stderr: string): string {
  const lines = stripVTControlCharacters(stderr).split("\n").filter((line) =>
    line.trim() && !/^\d{4}-\d\d-/.test(line)
  );
  return lines.length ? `: ${lines.slice(-8).join("\n")}` : ".";
}

/** Starts `codex app-server` on stdio. The caller goes on with `client.initialize()`. */
export function spawnAppServer<Methods extends MethodTable<Methods> = Requests>(
  { command, args = [], cwd, env, onLog, ...clientOptions }: ChildOptions,
): AppServerChild<Methods> {
  // In a session of its own it never hears the terminal's Ctrl-C. It still ends with us, when its stdin closes.
  const child = spawn(command, ["app-server", ...args], { cwd, env, detached: true, windowsHide: true });
  const client = new AppServerClient<Methods>({
    send: (message) => void child.stdin.write(`${message}\n`),
    close() {
      child.stdin.end();
      const timer = setTimeout(() => killGroup(child), EXIT_GRACE_MS);
      void exited.then(() => clearTimeout(timer));
    },
  }, clientOptions);

  const [lines, logLines] = [new LineSplitter(), new LineSplitter()];
  let stderr = "";
  child.stdout.on("data", (chunk: Buffer) => {
    for (const { text } of lines.push(chunk)) client.receive(text);
  });
  child.stderr.on("data", (chunk: Buffer) => {
    stderr = (stderr + chunk).slice(-STDERR_CHARACTERS);
    for (const { text } of onLog ? logLines.push(chunk) : []) onLog!(text);
  });
  // A broken pipe means an exit, which says more.
  child.stdin.on("error", () => {});

  const exited = new Promise<void>((resolve) => {
    const finish = (reason: string): void => {
      client.end(reason);
      child.stdout.destroy();
      child.stderr.destroy();
      resolve();
    };
    child.on("error", (error) => finish(`Could not start ${command}: ${error.message}`));
    child.on("exit", (code, signal) => {
      killGroup(child);
      const report = (): void => {
        clearTimeout(timer);
        finish(`The Codex app-server ${signal ? `got ${signal}` : `exited with code ${code}`}${lastWords(stderr)}`);
      };
      // The pipes close at once unless some descendant holds them.
      const timer = setTimeout(report, LAST_WORDS_MS);
      child.on("close", report);
    });
  });
  return { client, exited };
}

/** Arguments for a server that needs no plugins or apps, which Codex would otherwise sync as soon as it starts. */
export const LEAN_ARGUMENTS: string[] = ["plugins", "remote_plugin", "apps"].flatMap((
  name,
) => ["-c", `features.${name}=false`]);
