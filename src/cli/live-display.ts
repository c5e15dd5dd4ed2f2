import process from "node:process";
import type { WriteStream } from "node:tty";
import type { ProgressEvent } from "../view/events.ts";
import { FRAME_MS } from "../view/live/frame.ts";
import { renderScreen, renderSummary, type Viewport } from "../view/live/render.ts";
import { applyDeath, applyEvent, emptyState } from "../view/live/state.ts";
import { lastingLines } from "../view/plain.ts";
import type { Display } from "./display.ts";
import { writeLines } from "./output.ts";
import { Screen } from "./screen.ts";

/** Shows events as a live view. `hint` says what Ctrl-C does. */
export function liveDisplay(stream: WriteStream, hint: string): Display {
  const state = emptyState();
  const screen = new Screen(stream);
  /** What is printed before the summary's table, and what after it. */
  const lasting = { course: [] as string[], ending: [] as string[] };
  const viewport = (): Viewport => ({
    width: stream.columns || 80,
    height: stream.rows || 24,
    hasColor: !process.env.NO_COLOR,
  });
  const timer = setInterval(() => {
    const size = viewport();
    // A terminal that is slow to take frames gets fewer.
    if (state.started && !stream.writableNeedDrain) {
      screen.draw(renderScreen(state, size, Date.now(), hint), size.height);
    }
  }, FRAME_MS);

  return {
    show(event: ProgressEvent): void {
      const isOpening = !state.started;
      applyEvent(state, event);
      // At once, so that the command that resumes the run is on the terminal even if this process is killed.
      if (isOpening) return writeLines(stream, lastingLines(event));
      if (event.event === "workflow.started") lasting.course = lasting.course.concat(lasting.ending.splice(0));
      for (const line of lastingLines(event)) lasting[state.end ? "ending" : "course"].push(line);
    },
    close(hasWorkerDied = false): void {
      clearInterval(timer);
      screen.close();
      if (hasWorkerDied) applyDeath(state);
      const summary = state.started ? renderSummary(state, viewport(), Date.now()) : [];
      writeLines(stream, [...lasting.course, ...summary, ...lasting.ending]);
    },
  };
}
