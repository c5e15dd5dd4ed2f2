import process from "node:process";
import type { WriteStream } from "node:tty";
import type { ProgressEvent } from "../view/events.ts";
import { FRAME_MS } from "../view/live/frame.ts";
import { renderScreen, renderSummary, type Viewport } from "../view/live/render.ts";
import { lastingLines } from "../view/plain.ts";
import type { Standing } from "../view/standing.ts";
import type { Display } from "./display.ts";
import { writeLines } from "./output.ts";
import { Screen } from "./screen.ts";

/** Shows a run as a live view, and keeps what its events say for afterwards. `hint` says what Ctrl-C does. */
export function liveDisplay(stream: WriteStream, hint: string, standing: () => Standing | undefined): Display {
  let part: "opening" | "course" | "ending" = "opening";
  let isSuspended = false;
  const screen = new Screen(stream);
  /** What is printed before the summary's table, and what after it. */
  const lasting = { course: [] as string[], ending: [] as string[] };
  const viewport = (): Viewport => ({
    width: stream.columns || 80,
    height: stream.rows || 24,
    hasColor: !process.env.NO_COLOR,
  });
  const draw = (): void => {
    const size = viewport();
    // A terminal that is slow to take frames gets fewer.
    const state = part !== "opening" && !isSuspended && !stream.writableNeedDrain && standing();
    if (state) screen.draw(renderScreen(state, size, Date.now(), hint), size.height);
  };
  const timer = setInterval(draw, FRAME_MS);

  return {
    show(event: ProgressEvent): void {
      if (
        event.event === "workflow.completed" || event.event === "workflow.failed" || event.event === "workflow.waiting"
      ) {
        part = part === "opening" ? part : "ending";
      }
      if (event.event === "workflow.started") lasting.course = lasting.course.concat(lasting.ending.splice(0));
      // At once, so that the command that resumes the run is on the terminal even if this process is killed.
      if (part === "opening") writeLines(stream, lastingLines(event));
      else {for (const line of lastingLines(event)) {
          lasting[event.event === "workflow.started" ? "course" : part].push(line);
        }}
      if (event.event === "workflow.started") part = "course";
    },
    suspend(): () => void {
      isSuspended = true;
      screen.close();
      // What the script has logged may be what the question is about.
      writeLines(stream, lasting.course.splice(0));
      return () => isSuspended = false;
    },
    close(wasInterrupted = false): void {
      clearInterval(timer);
      screen.close();
      const state = standing();
      const summary = state ? renderSummary(state, viewport(), Date.now(), wasInterrupted) : [];
      writeLines(stream, [...lasting.course, ...summary, ...lasting.ending]);
    },
  };
}
