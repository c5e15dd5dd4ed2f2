import { execFileSync } from "node:child_process";
import { join } from "node:path";
import process from "node:process";
import which from "which";
import { shellCommand } from "../../src/base/text.ts";
import { until } from "../support/scratch.ts";
import { CLI, type World } from "../support/world.ts";

const found = (...names: string[]) => names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);

export const CHROMIUM = process.env.CHROMIUM || found("chromium", "chromium-browser", "google-chrome");
const TMUX = found("tmux");

/** Tests that need a program which a machine may lack. They are skipped there, unless CI requires them. */
function needing(name: string, path: string | undefined) {
  const ignore = !path && !process.env.REQUIRE_TEST_TOOLS;
  return (title: string, fn: () => Promise<void>) =>
    Deno.test({
      name: `${title} (needs ${name})`,
      ignore,
      fn: path ? fn : () => Promise.reject(new Error(`No ${name}`)),
    });
}

export const browserTest = needing("Chromium", CHROMIUM);
export const terminalTest = needing("tmux", TMUX);

/** A shell in a real terminal. Its server ends with the world. */
export function openTerminal(world: World, columns: number, rows: number) {
  const env = { ...world.env, LC_ALL: "C.UTF-8", PS1: "$ " };
  const tmux = (...args: string[]) =>
    execFileSync(TMUX, ["-u", "-f", "/dev/null", "-S", join(world.root, "tmux"), ...args], {
      env,
      cwd: world.project,
      encoding: "utf8",
    });
  const shell = ["env", "-u", "NO_COLOR", "bash", "--norc", "--noprofile"];
  tmux("new-session", "-d", "-x", String(columns), "-y", String(rows), ...shell, ";", "set", "status", "off");
  const screen = (...options: string[]) => tmux("capture-pane", "-p", ...options);
  /** Everything that stays on the terminal, with wrapped lines joined. */
  const history = () => screen("-J", "-S", "-");
  return {
    screen,
    history,
    /** Empties the terminal and types a command of the program's, with `before` and `after` it in the shell's own words. */
    type(args: string[], { before = "", after = "; echo exit=$?" } = {}) {
      tmux("send-keys", "-R", ";", "clear-history");
      tmux("send-keys", "-l", `${before} ${shellCommand(["node", CLI, ...args])} ${after}\n`);
    },
    press: (...keys: string[]) => tmux("send-keys", ...keys),
    resize: (columns: number, rows: number) => tmux("resize-window", "-x", String(columns), "-y", String(rows)),
    modes: () => tmux("display", "-p", "alternate=#{alternate_on} cursor=#{cursor_flag} wrap=#{wrap_flag}").trim(),
    title: () => tmux("display", "-p", "#{pane_title}"),
    shows: (pattern: RegExp) =>
      until(`the screen shows ${pattern}`, () => [screen()].find((text) => pattern.test(text))),
    exitCode: async () => Number((await until("the command has ended", () => /exit=(\d+)/.exec(history())))[1]),
  };
}
