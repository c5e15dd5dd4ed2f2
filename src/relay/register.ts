import { basename, resolve } from "node:path";
import { codexHome } from "../base/homes.ts";
import { AGENT_VARIABLE } from "../base/product.ts";
import { completionModeOf, effectivePreferences } from "./preferences.ts";
import { isCodexId, type RelayRecord } from "./record/record.ts";
import { addToIndex, writeRecord } from "./record/store.ts";
import { type RelayView, viewOf } from "./record/view.ts";
import { type Environment, isOn, surfaceOfEnvironment, variable } from "./variables.ts";

/** What the launch flags ask for. */
export interface LaunchFlags {
  goalMode?: boolean;
  noNotify?: boolean;
  /** True for `--notify-user`, false for `--no-notify-user`. */
  notifyUser?: boolean;
}

/** The Codex thread that is calling. */
export interface Caller {
  threadId?: string;
  /** The root thread, which differs from `threadId` in a subagent. */
  sessionId?: string;
}

/** A job as the relay needs to know it. */
export interface Registration {
  id: string;
  /** The job's own directory: an absolute path that exists. */
  directory: string;
  cwd: string;
  flags: LaunchFlags;
  /** A name that the user chose. Never one made from the command, since a banner may show it. */
  explicitName?: string;
  caller: Caller;
  /** The launch's environment. It is read for `CODEX_*` settings and not stored. */
  env: Environment;
  /** The Codex executable to notify with, when the launcher knows better than `PATH`. */
  codexCommand?: string;
}

/** The caller of a command that Codex runs in its shell. */
export function callerOf(env: Environment): Caller {
  return { threadId: env.CODEX_THREAD_ID, sessionId: env.CODEX_SESSION_ID };
}

/** The thread that owns this caller's jobs: the root, never a subagent. Null outside Codex. */
export function ownerOf({ threadId, sessionId }: Caller): string | null {
  if (!isCodexId(threadId)) return null;
  return isCodexId(sessionId) ? sessionId : threadId;
}

/** Makes a new job known to the relay. Call it before the worker starts. It writes two small files and asks nobody. */
export function registerJob(registration: Registration): RelayView {
  const { id, directory, cwd, flags, explicitName, caller, env, codexCommand } = registration;
  const home = resolve(env.CODEX_HOME || codexHome());
  // A workflow's agents are ephemeral threads, which nothing can wake.
  const ownerThreadId = env[AGENT_VARIABLE] === "1" ? null : ownerOf(caller);
  const notifyUser = flags.notifyUser ?? effectivePreferences(home).notifyUser;
  const codex = variable(env, "CODEX_BIN") ?? codexCommand;
  const isDisabled = flags.noNotify || isOn(env, "DISABLE_NOTIFY");
  const record: RelayRecord = {
    version: 1,
    id,
    createdAt: new Date().toISOString(),
    cwd,
    codexHome: home,
    // Workers and hooks run in other directories.
    codexCommand: codex && basename(codex) !== codex ? resolve(codex) : codex,
    launchThreadId: ownerThreadId && caller.threadId!,
    ownerThreadId,
    ownerSurface: surfaceOfEnvironment(env),
    ownerChecked: ownerThreadId === null,
    goalMode: flags.goalMode ?? false,
    completionMode: completionModeOf(env),
    notifyUser,
    bannerName: notifyUser ? explicitName : undefined,
    delivery: { status: isDisabled ? "disabled" : ownerThreadId ? "pending" : "unavailable" },
    attempts: 0,
    skipped: {},
  };
  writeRecord(directory, record);
  if (ownerThreadId) addToIndex(ownerThreadId, id, directory);
  return viewOf(record);
}
