import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import process from "node:process";

function processGroups(): [own?: string, terminals?: string] {
  if (process.platform !== "linux") {
    const row = execFileSync("/bin/ps", ["-o", "pgid=,tpgid=", "-p", String(process.pid)], { encoding: "utf8" });
    return row.trim().split(/\s+/) as [string, string];
  }
  const fields = readFileSync("/proc/self/stat", "latin1").split(") ").at(-1)!.split(" ");
  return [fields[2], fields[5]];
}

/** Whether a shell has put this process in the background, with `&` or `bg`, and is using the terminal itself. */
export function isInBackground(): boolean {
  try {
    const [own, terminals] = processGroups();
    return Number(terminals) > 0 && terminals !== own;
  } catch {
    // Windows has no job control, and a sandbox may hide it.
    return false;
  }
}
