import { readRelay } from "../relay/mod.ts";

/** Whether the job in `directory` belongs to this thread. A damaged record belongs to nobody. */
export function isOwnedBy(owner: string | null, directory: string): boolean {
  try {
    return readRelay(directory)?.ownerThreadId === owner;
  } catch {
    return false;
  }
}
