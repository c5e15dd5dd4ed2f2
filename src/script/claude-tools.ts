// Claude Code's names for its tools, as scripts and agent types use them: in lists, and in prompts.

const EDITING_TOOL = /^(Edit|MultiEdit|Write|NotebookEdit)$/i;
const WEB_TOOL = /^Web(Search|Fetch)$/i;

const phrases = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "gi");

const COMMITTING =
  /\bgit (add|commit) +[-.<\w]*[-.<…/]|\bcommit (with (a |the )?message|(your|the|all|each) (\w+ )?(changes?|work|fix(es)?|edits?)\b)/;

/** The words with which a prompt calls for something. Only those for `search` are taken as sure. */
const CALLS_FOR = {
  search: phrases(
    /(?<![\w/-])web[_ -]?(search|fetch)(es)?(?![\w-])/,
    /\b(search|browse|research)(ing)? (on |across )?(online\b|the (\w+ )?(web|internet)\b(?![ -](app|ui|front|server|client|page|director|folder|package|code)))/,
  ),
  sources: phrases(
    /\bthe (web|internet)(?=[,.;)]|$)/,
    /\bsources? (\(|with |and )?URLs?\b|\bcite (\w+ ){0,3}URLs?\b/,
    /\bWeb(Search|Fetch)\b/,
  ),
  network: phrases(
    /\b(git (push|pull|fetch|clone)|gh (pr|issue|api|run|release) \w+|(npm|pnpm|yarn|pip) install|npm ci|uv sync)\b/,
  ),
  commit: phrases(COMMITTING),
  write: phrases(
    COMMITTING,
    /\b(Edit|Write)`? tools?\b/,
    /\b(edit|modify|update|fill in) (the |each |these |those )(\w+ )?files?\b/,
    /(?<=^|\n|[.:] )(edit|update|create|append to) `?[\w./-]+\.[a-z]{2,4}\b/,
    /\b(apply|implement) (the|these|each|your) (\w+ )?(fix(es)?|edits?|patch|plan|changes?)\b/,
  ),
};

/** A negation reaches no further back than the start of its clause. */
const CLAUSE_START = /[.!?;:]\s|\n|[。；—–]|\s--?\s|,\s*(?=(?:use|then|but|instead|run|call|do|search)\b)/i;
const DENIES = /\b(no|not|never|without|cannot|avoid|neither|nor|forbid\w*|skip)\b|n['’]t\b|禁止|不要|不得/i;
const THEN_DENIES = /^[^.;\n]{0,30}?\b(forbidden|disabled|unavailable|not (be )?(allowed|available|needed|used))\b/i;
const THEN_OFFERS = /^[^.;\n]{0,40}?\b(if|when|as) (needed|necessary|available|useful)\b/i;
const REACH = 120;

/** Which tools an agent may use. Without `allowed`, all that are not `disallowed`. */
export interface ToolRules {
  allowed?: string[];
  disallowed: string[];
}

/** The names in a list such as `Read, Bash(git diff *) mcp__docs__*`, without the rules in brackets. */
export function toolNames(list: unknown): string[] {
  const names = [""];
  let depth = 0;
  for (const character of String(list ?? "")) {
    if (character === "(") depth++;
    else if (character === ")") depth = Math.max(0, depth - 1);
    else if (depth > 0) continue;
    else if (/[\s,]/.test(character)) names.push("");
    else names[names.length - 1] += character;
  }
  return names.filter(Boolean);
}

/** The first of these names that is a tool for editing. */
export function editingToolIn(names: string[] = []): string | undefined {
  return names.find((name) => EDITING_TOOL.test(name));
}

/** The first of these names that is a tool for the web. */
export function webToolIn(names: string[] = []): string | undefined {
  return names.find((name) => WEB_TOOL.test(name));
}

/** Whether the rules leave an agent the tools that `find` looks for. Codex has one tool for each kind, so any ban takes all. */
export function allows({ allowed = ["*"], disallowed }: ToolRules, find: typeof webToolIn): boolean {
  return (allowed.includes("*") || find(allowed) !== undefined) && !disallowed.includes("*") && !find(disallowed);
}

/** The tools of an MCP server that a list names; `all` if it names the whole server. */
export function serverToolsIn(names: string[], server: string): string[] | "all" {
  const prefix = `mcp__${server}__`;
  if (names.some((name) => ["*", "mcp__*", `mcp__${server}`, `${prefix}*`].includes(name))) return "all";
  return names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
}

/** The first words in which `text` calls for `what`, other than to forbid it or, for search, merely to offer it. */
export function wordsCallingFor(what: keyof typeof CALLS_FOR, text: string): string | undefined {
  for (const { 0: words, index } of text.matchAll(CALLS_FOR[what])) {
    const end = index + words.length;
    const clause = text.slice(Math.max(0, index - REACH), end).split(CLAUSE_START).at(-1)!;
    const rest = text.slice(end, end + REACH);
    if (!DENIES.test(clause) && !THEN_DENIES.test(rest) && !(what === "search" && THEN_OFFERS.test(rest))) return words;
  }
}

/** Whether `text` tells its reader of tools that only Claude Code has. */
export function namesClaudeTools(text: string): boolean {
  return /\b(WebSearch|WebFetch|TodoWrite|MultiEdit|NotebookEdit|AskUserQuestion|StructuredOutput|ToolSearch)\b|\b(Read|Write|Edit|Bash|Grep|Glob|Task|Agent|Skill)`? tool|\b(Read|Grep|Glob|Bash|Edit)(\/|, | and | or )(Grep|Glob|Bash|Read|Edit|Write)\b/
    .test(text);
}
