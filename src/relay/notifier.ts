import { apply } from "./store.ts";

/** Learns what delivery needs to know of the owner. */
export function prepare(_directory: string): Promise<void> {
  return Promise.resolve();
}

/** Announces an ended job. With no transport yet, it leaves the job to the hooks. */
export async function notify(directory: string): Promise<void> {
  await apply(directory, { type: "watch_expired" });
}
