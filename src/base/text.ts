/** `text` on one line, cut to `maxLength` characters with an ellipsis. */
export function preview(text: string, maxLength = 160): string {
  const line = text.slice(0, maxLength * 4).replace(/\s+/g, " ").trim();
  if (line.length <= maxLength && text.length <= maxLength * 4) return line;
  return `${line.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** `text` with control and direction-changing characters made visible, so that a terminal obeys none of them. */
export function inert(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Whether `text` shows nothing: it has only spaces and characters with no width. */
export function isBlank(text: string): boolean {
  return !/[^\s\p{Cf}]/u.test(text);
}

/** A name as it can stand in a path or a branch. */
export function slugOf(name: string): string {
  return name.replace(/[^\p{L}\p{N}_]+/gu, "-").slice(0, 60).replace(/^-|-$/g, "") || "worktree";
}

/** A count with its noun: "1 agent", "2 agents". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first few items, and how many more there are. */
export function listed(items: string[], most = 10): string {
  return items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
}

/** A command line that a POSIX shell reads back as exactly `argv`. */
export function shellCommand(argv: readonly string[]): string {
  return argv.map((word) => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
}
