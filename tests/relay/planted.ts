// Jobs that exist only as relay records, for tests of what happens from a given state.
import { randomUUID } from "node:crypto";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { readRelayRecord, type RelayRecord } from "../../src/relay/record/record.ts";
import { writeFiles } from "../support/scratch.ts";
import type { World } from "../support/world.ts";

export const THREAD = "11111111-1111-7111-8111-111111111111";
export const SUCCESS = { status: "completed", exitCode: 0 } as const;

/** Variables by their names after `CODEX_PROCESS_JOBS_`. */
export function variables(values: Record<string, string | number>) {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [`CODEX_PROCESS_JOBS_${name}`, `${value}`]));
}

let count = 0;

export function sampleRecord(changes: Partial<RelayRecord> = {}): RelayRecord {
  return {
    version: 1,
    id: `job-test-${randomUUID().slice(0, 8)}`,
    createdAt: new Date(Date.now() + count++).toISOString(),
    cwd: "/",
    codexHome: "/nonexistent",
    launchThreadId: changes.ownerThreadId ?? THREAD,
    ownerThreadId: THREAD,
    ownerSurface: "cli",
    ownerChecked: true,
    goalMode: false,
    notifyUser: false,
    outcome: SUCCESS,
    delivery: { status: "pending" },
    attempts: 0,
    skipped: {},
    ...changes,
  };
}

export function plantJob(world: World, changes: Partial<RelayRecord> = {}) {
  const record = sampleRecord({ cwd: world.project, codexHome: world.codexHome, ...changes });
  const { id } = record;
  const directory = join(world.root, "planted", id);
  writeFiles(directory, { "relay.json": JSON.stringify(record) });
  writeFiles(world.stateRoot, { [`threads/${record.ownerThreadId}/${id}`]: directory });
  return {
    id,
    directory,
    notice: `CPJ background job \`${id}\` finished successfully with exit code 0.`,
    get record() {
      return readRelayRecord(directory)!;
    },
    get status() {
      return this.record.delivery.status;
    },
    /** Runs the job's notifier to its end. By default it tries once and does not watch. */
    async notify(values: Record<string, string | number> = {}) {
      const quick = { NOTIFY_MAX_ATTEMPTS: 1, NOTIFY_IDLE_WATCH_MS: 0, NOTIFY_IDLE_SETTLE_MS: 10 };
      const { code, stderr } = await world.start(["job-notifier", directory], {
        env: variables({ ...quick, ...values }),
      })
        .done;
      if (code) throw new Error(stderr);
    },
  };
}

/** Writes a shell script into the world's PATH. */
export function writeProgram(world: World, name: string, body: string) {
  const path = join(world.root, "bin", name);
  writeFiles(world.root, { [`bin/${name}`]: `#!/bin/sh\n${body}\n` });
  chmodSync(path, 0o755);
  return path;
}

/** Runs a hook as Codex does, and returns what it prints. */
export async function runHook(world: World, event: string, payload: object = {}, env: Record<string, string> = {}) {
  const input = JSON.stringify({
    hook_event_name: event,
    session_id: THREAD,
    turn_id: "turn-0001",
    cwd: world.project,
    ...payload,
  });
  const { code, stdout, stderr } = await world.start(["hook", event], { input, env }).done;
  if (code || stderr) throw new Error(`The hook exited ${code}: ${stderr}`);
  return stdout.trim();
}
