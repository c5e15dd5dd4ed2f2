import { execFile } from "node:child_process";
import process from "node:process";
import type { RelayRecord } from "../record/record.ts";
import { updateRecord } from "../record/store.ts";
import { viewOf } from "../record/view.ts";

const MAX_NAME_BYTES = 512;
const TITLE = "Codex job finished";

/** The banner's text. It can show on a lock screen, so it holds a name only if the user asked for that. */
export function bannerText({ id, outcome, bannerName }: RelayRecord): string {
  const code = typeof outcome!.exitCode === "number" ? `, exit code ${outcome!.exitCode}` : "";
  const summary = `${id}: ${outcome!.status}${code}`;
  if (!bannerName) return summary;
  const name = bannerName.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, " ");
  return `${summary}\n${name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(MAX_NAME_BYTES)).read)}`;
}

/** The command that shows `text` as text: it is never part of a script, an option or markup. */
export function bannerCommand(text: string, platform: string): string[] {
  if (platform === "darwin") {
    const script = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
    return ["osascript", ...script.flatMap((line) => ["-e", line]), TITLE, text];
  }
  // notify-send expands backslash escapes in the body, and notification servers read it as markup.
  const body = text.replaceAll("\\", "\\\\").replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return ["notify-send", "--", TITLE, body];
}

/** Shows an ended job's banner, if it is wanted and has not been shown. A desktop that cannot show it is no fault. */
export async function showBanner(directory: string): Promise<void> {
  const record = await updateRecord(directory, (record) => {
    const isDue = record.outcome && !record.bannerAt && viewOf(record).notifyUser;
    return isDue ? { ...record, bannerAt: new Date().toISOString() } : undefined;
  });
  if (!record) return;
  const [command, ...args] = bannerCommand(bannerText(record), process.platform);
  await new Promise((resolve) => execFile(command!, args, { cwd: "/", timeout: 10_000, killSignal: 9 }, resolve));
}
