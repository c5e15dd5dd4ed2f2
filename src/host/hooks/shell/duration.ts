import type { SimpleCommand } from "../../../base/shell.ts";

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

const READING = words(`basename bat cat cd cmp column comm cut df diff dirname du egrep eza fd fgrep file fold free grep
  head hexdump hostname id jq locale ls lsof md5sum netstat nl nproc od paste printenv pstree pwd readlink realpath rev
  rg seq sha1sum sha256sum shasum sort ss stat strings tac tail tr tree type uname uniq uptime wc whereis which whoami`);

const SHORT = words(`${[...READING].join(" ")} : [ ack ag alias apply_patch awk base64 bc break cal chgrp chmod chown
  cksum cloc command continue cp date declare dig dos2unix echo env envsubst exit expand export expr false getconf getent
  groups gunzip gzip hash host iconv install join kill killall ldd ln local lsb_release lsblk lscpu mkdir mkfifo mktemp mv
  nm nslookup nvidia-smi objdump open otool patch pbcopy pbpaste pgrep pkill popd printf ps pushd read readelf return
  rm rmdir sed set shift shopt shuf split sw_vers sysctl tar tee test tokei touch trap true truncate tty ulimit umask
  unlink unset unzip uuidgen xattr xmllint xxd yq zcat zgrep zip zipinfo
  autopep8 biome black clang-format dprint gofmt goimports isort prettier ruff rustfmt shellcheck shfmt stylua yamllint`);

/** Their work is done elsewhere, and a job in the default sandbox has no network. */
const REMOTE = words("aws az curl gcloud gh glab http kubectl ping");

const PACKAGE_QUERIES =
  "audit bin config explain info init licenses link list ls outdated pkg prefix query root search show version view whoami why";

/** The subcommands that are short, of programs that have others. */
const SHORT_SUBCOMMANDS = new Map(
  Object.entries({
    "npm pnpm yarn bun": PACKAGE_QUERIES,
    "pip pipx uv poetry pipenv conda mamba gem bundle composer brew apt apt-cache":
      "cache check config env freeze info init list outdated policy search show tree venv version which",
    "cargo": "add fmt init locate-project metadata new pkgid remove search tree version",
    "go": "doc env fmt list mod version work",
    "deno": "doc eval fmt info lint",
    "dotnet": "list new sln",
    "rustup nvm pyenv rbenv asdf mise": "current list ls show toolchain use version versions which",
    "docker podman":
      "config context image images info inspect kill logs network port ps rm rmi stop top version volume",
    "terraform tofu helm": "fmt lint list output providers show state status template validate version workspace",
    "systemctl launchctl": "cat is-active is-enabled list list-units show status",
    "openssl": "base64 dgst rand req version x509",
  }).flatMap(([programs, subcommands]) => [...words(programs)].map((program) => [program, words(subcommands)])),
);

const INTERPRETER = /^(node|deno|bun|tsx|ts-node|python[\d.]*|ruby|perl|php|Rscript|lua|sh|bash|zsh|source|\.)$/;
const SHORT_MODULES = words("black compileall isort json.tool py_compile ruff site sysconfig venv");

/** A job would be wrong for these: they need a terminal, or never end. */
const INTERACTIVE_OR_PERSISTENT = words(`code emacs htop less man more mosh nano nodemon nvim screen ssh tmux top
  uvicorn gunicorn vi vim watch`);

const READ_ONLY_GIT = words(`blame cat-file check-ignore describe diff diff-tree for-each-ref grep log
  ls-files ls-tree merge-base name-rev reflog rev-list rev-parse shortlog show show-ref status`);

const LONG_GIT = /^(clone|gc|repack|fsck|filter-|maintenance|bisect run|submodule (update|foreach)|lfs (pull|fetch))/;

const SCRIPT_RUNNERS = words("npm pnpm yarn bun deno next nuxt astro ng webpack hugo mkdocs jekyll rails cargo");
const SERVER_SCRIPT = /^(dev|serve|server|start|watch|preview)(:|$)/;

/** From this on, a command holds the turn for too long. */
export const LONG_SECONDS = 60;

function operands(args: string[], valueFlags: string[] = []): string[] {
  return args.filter((arg, index) => !arg.startsWith("-") && !valueFlags.includes(args[index - 1] ?? ""));
}

function gitWords(args: string[]): string[] {
  return operands(args, ["-C", "-c", "--git-dir", "--work-tree"]);
}

/** Alone, `-h` cannot name a host. But `-v` makes a test runner verbose, and after `--` a flag is another program's. */
function asksForHelp({ program, args }: SimpleCommand): boolean {
  const [only = ""] = args.length === 1 ? args : [];
  if (["help", "version", "-version", "-V", "-h"].includes(only)) return true;
  if (only === "-v") {
    return INTERPRETER.test(program) || SHORT_SUBCOMMANDS.has(program) || /^(g?cc|tsc|make)$/.test(program);
  }
  return !args.includes("--") && args.some((arg) => ["--help", "--version", "--collect-only"].includes(arg));
}

/** A line of code, a syntax check or a small module. */
function isSnippet(command: SimpleCommand): boolean {
  const [first = "", second = "", ...rest] = command.args;
  if (first === "-m") return SHORT_MODULES.has(second) || isShort({ ...command, program: second, args: rest });
  if (first === "-" || /(^|\/)activate$/.test(first)) return true;
  const end = command.args.findIndex((arg) => !arg.startsWith("-"));
  return command.args.slice(0, end < 0 ? undefined : end).some((flag) =>
    /^(-[a-z0]*[cenp]|--(eval|print|check))$/.test(flag)
  );
}

function isShort(command: SimpleCommand): boolean {
  const { args } = command;
  const program = command.program.replace(/^pip[\d.]+$/, "pip");
  if (SHORT.has(program) || REMOTE.has(program) || asksForHelp(command)) return true;
  if (program === "git") return !LONG_GIT.test(gitWords(args).join(" "));
  if (program === "sleep") return args.length === 1 && Number(args[0]!.replace(/s$/, "")) < LONG_SECONDS;
  if (program === "find") {
    return args.every((arg, index) => !/^-(exec|ok)(dir)?$/.test(arg) || SHORT.has(args[index + 1] ?? ""));
  }
  const [first = "", second = ""] = operands(args);
  if (SHORT_SUBCOMMANDS.get(program)?.has(["pip", "compose"].includes(first) ? second : first)) return true;
  return INTERPRETER.test(program) && isSnippet(command);
}

function isPersistent({ program, args }: SimpleCommand): boolean {
  if (INTERACTIVE_OR_PERSISTENT.has(program) || args.includes("--watch")) return true;
  const [first = "", second = ""] = operands(args);
  if (SCRIPT_RUNNERS.has(program)) return SERVER_SCRIPT.test(["run", "task"].includes(first) ? second : first);
  if (program === "vite") return first !== "build";
  if (/^python[\d.]*$/.test(program)) return first === "http.server" || second === "runserver";
  return program === "journalctl" && args.some((arg) => ["-f", "--follow"].includes(arg));
}

/** Whether a command may be finite work that holds the turn for long. What is not known to be otherwise may be. */
export function mayRunLong(command: SimpleCommand): boolean {
  if (command.isBackground) return false;
  if (command.isRepeated && command.program === "sleep") return true;
  return !isShort(command) && !isPersistent(command);
}

/** Whether a command is known to change nothing, its redirections aside. */
export function onlyReads({ program, args }: SimpleCommand): boolean {
  if (program === "git") return READ_ONLY_GIT.has(gitWords(args)[0] ?? "");
  if (program === "sed") return args[0] === "-n";
  return READING.has(program) || (program === "find" && !args.some((arg) => /^-(exec|ok|delete)/.test(arg)));
}

/** What commands that do the same work have in common: the program, and its subcommand, target or script. */
export function kindOf({ program, args }: SimpleCommand): string {
  // What follows a bare flag may be its value.
  const [first = "", second = ""] = args.filter((arg, index) =>
    !arg.startsWith("-") && !/^-(?!m$)[a-zA-Z-]+$/.test(args[index - 1] ?? "")
  );
  if (/^(run|run-script|task|exec|x|compose)$/.test(first)) return `${program} ${first} ${second}`;
  return INTERPRETER.test(program) || /^[a-z][\w:-]*$/i.test(first) ? `${program} ${first}`.trim() : program;
}
