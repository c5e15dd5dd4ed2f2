import { execFileSync } from "node:child_process";
import process from "node:process";
import type { WriteStream } from "node:tty";
import { statFields } from "../base/process-identity.ts";

function processGroups(): [own?: string, terminals?: string] {
  if (process.platform !== "linux") {
    const row = execFileSync("/bin/ps", ["-o", "pgid=,tpgid=", "-p", String(process.pid)], { encoding: "utf8" });
    return row.trim().split(/\s+/) as [string, string];
  }
  const fields = statFields("self");
  return [fields[2], fields[5]];
}

/** Whether a shell has put this process in the background, with `&` or `bg`, and is using the terminal itself. */
function isInBackground(): boolean {
  try {
    const [own, terminals] = processGroups();
    return Number(terminals) > 0 && terminals !== own;
  } catch {
    // Windows has no job control, and a sandbox may hide it.
    return false;
  }
}

const ENTER = "\x1b[?1049h\x1b[?25l";
const LEAVE = "\x1b[?25h\x1b[?1049l";
const [WRAP_OFF, WRAP_ON] = ["\x1b[?7l", "\x1b[?7h"];
/** Keys that the user types are echoed over the view, so every row is drawn again this often. */
const REPAINT_MS = 1000;

/** A terminal's alternate screen, which goes away without a trace. It never reads or reconfigures the keyboard. */
export class Screen {
  #isOpen = false;
  #shown: string[] = [];
  #repaintedAt = 0;

  constructor(private readonly stream: WriteStream) {}

  /** Shows `lines` on a terminal of `height` rows, writing only the rows that changed. Not from the background. */
  draw(lines: string[], height: number): void {
    const isRepaint = Math.abs(Date.now() - this.#repaintedAt) >= REPAINT_MS;
    if (isRepaint) this.#repaintedAt = Date.now();
    if (!this.#isOpen) {
      if (!isRepaint || isInBackground()) return;
      this.#open();
    }
    const rows = lines.map((line, row) =>
      isRepaint || line !== this.#shown[row] ? `\x1b[${row + 1}H${line}\x1b[K` : ""
    );
    const mustClear = (isRepaint || lines.length < this.#shown.length) && lines.length < height;
    const update = rows.join("") + (mustClear ? `\x1b[${lines.length + 1}H\x1b[J` : "");
    this.#shown = lines;
    if (update) this.stream.write(WRAP_OFF + update + WRAP_ON);
  }

  /** Gives the terminal back as it was. A later `draw` takes it again. */
  readonly close = (): void => {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#invalidate();
    this.#listen("off");
    this.stream.write(LEAVE);
  };

  #open(): void {
    this.#isOpen = true;
    this.#listen("on");
    this.stream.write(ENTER);
  }

  #listen(method: "on" | "off"): void {
    this.stream[method]("resize", this.#invalidate);
    process[method]("exit", this.close);
    if (process.platform !== "win32") process[method]("SIGTSTP", this.#suspend);
  }

  readonly #invalidate = (): void => {
    this.#repaintedAt = 0;
  };

  readonly #suspend = (): void => {
    this.close();
    process.kill(process.pid, "SIGSTOP");
  };
}
