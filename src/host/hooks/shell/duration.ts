import type { SimpleCommand } from "../../../base/shell.ts";

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

const SHORT = words(`: [ alias apply_patch awk base64 basename break cat cd cmp column comm command continue cut date
  declare df diff dirname echo egrep env exit export expr false fd fgrep file fold grep head hexdump hostname id jq
  kill ln local ls lsof md5sum mkdir mktemp mv nl nproc od paste pgrep popd printenv printf ps pushd pwd read readlink
  realpath return rev rg rmdir sed seq set sha256sum shasum shift sort stat strings tac tail tee test touch tr tree true
  type ulimit umask uname uniq unset uptime wc whereis which whoami xxd yq`);

/** A job would be wrong for these: they need a terminal, or never end. */
const INTERACTIVE_OR_PERSISTENT = words(`code emacs htop less man more mosh nano nodemon nvim screen ssh tmux top
  uvicorn gunicorn vi vim watch`);

const FILE_OPERATIONS = words("chgrp chmod chown cp rm");

const READ_ONLY_GIT = words(`blame branch cat-file check-ignore config describe diff diff-tree for-each-ref grep log
  ls-files ls-tree merge-base name-rev reflog rev-list rev-parse shortlog show show-ref status symbolic-ref tag`);

/** Git commands that only read when followed by nothing but flags, or by one of these words. */
const GIT_LISTINGS = new Map([["remote", /^(get-url|$)/], ["stash", /^(list|show)$/], ["worktree", /^list$/]]);

const SCRIPT_RUNNERS = words("npm pnpm yarn bun deno next nuxt astro ng webpack hugo mkdocs jekyll rails cargo");
const SERVER_SCRIPT = /^(dev|serve|server|start|watch|preview)(:|$)/;
const LONGEST_SHORT_SLEEP_SECONDS = 5;

function operands(args: string[], valueFlags: string[] = []): string[] {
  return args.filter((arg, index) => !arg.startsWith("-") && !valueFlags.includes(args[index - 1] ?? ""));
}

function isReadOnlyGit(args: string[]): boolean {
  const [subcommand = "", next = ""] = operands(args, ["-C", "-c", "--git-dir", "--work-tree"]);
  return READ_ONLY_GIT.has(subcommand) || Boolean(GIT_LISTINGS.get(subcommand)?.test(next));
}

/** `-h` is not enough: to many programs it means a host, or readable sizes. After `--`, a flag is another program's. */
function asksForHelp(args: string[]): boolean {
  if (args.length === 1 && ["help", "version"].includes(args[0]!)) return true;
  return !args.includes("--") && ["--help", "--version"].includes(args.at(-1) ?? "");
}

function isShort({ program, args }: SimpleCommand): boolean {
  if (SHORT.has(program) || asksForHelp(args)) return true;
  if (FILE_OPERATIONS.has(program)) return !args.some((arg) => /^(-[a-zA-Z]*[rRa]|--recursive|--archive)/.test(arg));
  if (program === "git") return isReadOnlyGit(args);
  if (program === "sleep") {
    return args.length === 1 && Number(args[0]!.replace(/s$/, "")) <= LONGEST_SHORT_SLEEP_SECONDS;
  }
  if (program !== "find") return false;
  return args.every((arg, index) => !/^-(exec|ok)(dir)?$/.test(arg) || SHORT.has(args[index + 1] ?? ""));
}

function isPersistent({ program, args }: SimpleCommand): boolean {
  if (INTERACTIVE_OR_PERSISTENT.has(program) || args.includes("--watch")) return true;
  const [first = "", second = ""] = operands(args);
  if (SCRIPT_RUNNERS.has(program)) return SERVER_SCRIPT.test(["run", "task"].includes(first) ? second : first);
  if (program === "vite") return first !== "build";
  if (/^python[\d.]*$/.test(program)) return first === "http.server" || second === "runserver";
  return ["docker", "kubectl", "journalctl"].includes(program) &&
    (program === "journalctl" || args.includes("logs")) && args.some((arg) => ["-f", "--follow"].includes(arg));
}

/** Whether a command may be finite work that holds the turn for long. What is not known to be otherwise may be. */
export function mayRunLong(command: SimpleCommand): boolean {
  if (command.isBackground) return false;
  if (command.isRepeated && command.program === "sleep") return true;
  return !isShort(command) && !isPersistent(command);
}
