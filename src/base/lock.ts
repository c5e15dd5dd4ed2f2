// A lock is a directory that holds one file, which has a unique name and describes the holder. It is taken by renaming
// a full directory into place, which fails while another's file is there. A dead holder is evicted by deleting its file
// by name, so a slow second evictor cannot remove the lock of whoever came next.
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, UserError } from "./errors.ts";
import { claimDirectory, OCCUPIED, unlessMissing } from "./files.ts";
import { type Claimant, isKnownDead, ownClaimant } from "./process-identity.ts";

/** A lock that this process holds. */
export interface Lock {
  release(): void;
}

function vacate(path: string, holderFile: string): void {
  rmSync(join(path, holderFile), { force: true });
  try {
    rmdirSync(path);
  } catch (error) {
    if (!hasCode(error, "ENOENT", ...OCCUPIED)) throw error;
  }
}

function liveHolder(file: string): Claimant | undefined {
  try {
    const holder: Claimant = JSON.parse(unlessMissing(() => readFileSync(file, "utf8")) ?? "");
    return isKnownDead(holder) ? undefined : holder;
  } catch (error) {
    // The file is whole before it becomes the lock, so it was either just released or cut short by a power failure.
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function holderFiles(path: string): string[] {
  return unlessMissing(() => readdirSync(path)) ?? [];
}

/** Who holds the lock, unless it is free or its holder is known to be dead. Writes nothing. */
export function lockHolder(path: string): Claimant | undefined {
  return holderFiles(path).map((name) => liveHolder(join(path, name))).find(Boolean);
}

/** Takes the lock at `path`, whose parent directory must exist. Undefined when another holds it. Not re-entrant. */
export function tryLock(path: string): Lock | undefined {
  for (const name of holderFiles(path)) {
    if (liveHolder(join(path, name))) return undefined;
    vacate(path, name);
  }
  const name = randomUUID();
  return claimDirectory(path, name, JSON.stringify(ownClaimant())) ? { release: () => vacate(path, name) } : undefined;
}

/** Removes the lock at `path` if its holder died, be it while holding it or while letting it go. */
export function removeIfAbandoned(path: string): void {
  if (!lockHolder(path)) tryLock(path)?.release();
}

/** Runs `action` under the lock at `path`, and waits up to `timeoutMs` for its turn. */
export async function withLock<T>(path: string, action: () => T | Promise<T>, timeoutMs = 30_000): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 1;; pauseMs = Math.min(pauseMs * 2, 50)) {
    const lock = tryLock(path);
    if (lock) {
      try {
        return await action();
      } finally {
        lock.release();
      }
    }
    const holder = Date.now() >= deadline && lockHolder(path);
    if (holder) {
      throw new UserError(`Process ${holder.pid} holds ${path}. Try again, or delete it if that process is gone.`);
    }
    await sleep(pauseMs);
  }
}
