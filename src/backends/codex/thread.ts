import { setTimeout as sleep } from "node:timers/promises";
import { abortable, afterAwake } from "../../base/async.ts";
import type { JsonObject } from "../../base/json.ts";
import { NoReplyError } from "../../codex/client.ts";
import type { Requests, ThreadNotification, Turn } from "../../codex/protocol.ts";
import type { LoggedRetry } from "./retry-log.ts";
import type { CodexServer } from "./server.ts";

const PAUSE_MS = 20;
const COMMAND_GRACE_MS = 3000;
const STOP_DEADLINE_MS = 30_000;

type TurnSettings = Omit<Requests["turn/start"]["params"], "threadId">;

/** The life of one thread on a server: its turns, and an end that leaves nothing running. */
export class Thread {
  readonly #unwatch: () => void;
  /** The turn that runs, from the moment that it is asked for. */
  #active: { started: Promise<{ turn: Turn }>; complete(turn: Turn): void } | undefined;
  readonly #commands = new Set<string>();
  #onLoggedRetry: (retry: LoggedRetry) => void = () => {};
  #onUnloaded = (): void => {};
  #listener: ((notification: ThreadNotification) => void) | undefined;
  readonly #unheard: ThreadNotification[] = [];

  constructor(private readonly server: CodexServer, private readonly id: string) {
    this.#unwatch = server.watch(id, (notification) => {
      if (this.#listener) this.#listener(notification);
      else this.#unheard.push(notification);
      this.#hear(notification);
    });
  }

  /** Sends the thread's notifications to `listener`, those so far included. */
  listen(listener: (notification: ThreadNotification) => void): void {
    this.#listener = listener;
    this.#unheard.splice(0).forEach(listener);
  }

  /** Sends `listener` each retry that Codex logs for the running turn. */
  listenToLog(listener: (retry: LoggedRetry) => void): void {
    this.#onLoggedRetry = listener;
  }

  /** Whether its server has ended. */
  get isLost(): boolean {
    return this.server.client.ended.aborted;
  }

  /** Whether a turn runs. */
  get isBusy(): boolean {
    return this.#active !== undefined;
  }

  /** Adds items to the history with no model request. */
  async inject(items: JsonObject[]): Promise<void> {
    if (items.length) await this.server.client.request("thread/inject_items", { threadId: this.id, items });
  }

  /** Runs a turn to its end, unless `signal` aborts before it is sent. */
  runTurn(settings: TurnSettings, signal: AbortSignal): Promise<Turn> {
    const { client, turnStarts } = this.server;
    const started = turnStarts.run(() => {
      signal.throwIfAborted();
      return client.request("turn/start", { threadId: this.id, ...settings });
    });
    const completed = new Promise<Turn>((complete, reject) => {
      this.#active = { started, complete };
      started.catch((error) => {
        // A turn that got no reply may be running all the same.
        if (!(error instanceof NoReplyError)) this.#active = undefined;
        reject(error);
      });
    });
    return abortable(completed, client.ended);
  }

  /** Adds a message to the turn that runs, unless that ends first. */
  async steer(text: string): Promise<void> {
    await this.#active?.started.then(({ turn: { id: expectedTurnId } }) =>
      this.server.client.request("turn/steer", { threadId: this.id, expectedTurnId, input: [{ type: "text", text }] })
    ).catch(() => {});
  }

  /** Lets go of an idle thread that has run no tool, with nothing to wait for. */
  release(): void {
    this.#unwatch();
    // If this fails, the thread only holds some memory until the server ends.
    this.server.client.request("thread/unsubscribe", { threadId: this.id }).catch(() => {});
  }

  /** Resolves once no turn runs. Its commands go on. */
  interrupt(): Promise<void> {
    return this.#orStopServer(this.#interrupt());
  }

  /** Ends its turn and its commands, and says whether all of those are known to have ended. */
  async quieten(): Promise<boolean> {
    await this.#orStopServer(this.#interrupt().then(() => this.#stopCommands()));
    return this.#commands.size === 0;
  }

  /** Resolves once the thread is unloaded, which ends its commands. */
  end(): Promise<void> {
    return this.#orStopServer(this.#unload()).finally(this.#unwatch);
  }

  /** If Codex will not do `work`, the server goes, which ends everything on it. */
  async #orStopServer(work: Promise<void>): Promise<void> {
    const cancelDeadline = afterAwake(STOP_DEADLINE_MS, () => void this.server.stop());
    try {
      await abortable(work, this.server.client.ended);
    } catch {
      await this.server.stop();
    } finally {
      cancelDeadline();
    }
  }

  #hear({ method, params }: ThreadNotification): void {
    if (method === "item/started" && params.item.type === "commandExecution") this.#commands.add(params.item.id);
    if (method === "item/completed") this.#commands.delete(params.item.id);
    if (method === "thread/closed") this.#onUnloaded();
    if (method === "turn/started") this.server.loggedRetries.set(params.turn.id, (retry) => this.#onLoggedRetry(retry));
    if (method !== "turn/completed") return;
    this.server.loggedRetries.delete(params.turn.id);
    this.#active?.complete(params.turn);
    this.#active = undefined;
  }

  async #unload(): Promise<void> {
    await this.#interrupt();
    await this.#stopCommands();
    const unloaded = new Promise<void>((resolve) => this.#onUnloaded = resolve);
    await this.server.client.request("thread/unsubscribe", { threadId: this.id });
    await unloaded;
  }

  /** Unloading would kill a command's sandbox before it removes the empty mount points that it made in the project. */
  async #stopCommands(): Promise<void> {
    await this.server.client.request("thread/backgroundTerminals/clean", { threadId: this.id });
    for (const deadline = Date.now() + COMMAND_GRACE_MS; this.#commands.size && Date.now() < deadline;) {
      await sleep(PAUSE_MS);
    }
  }

  /** Just after a turn is accepted, Codex can still say that none is active and then run it. So ask until it ends. */
  async #interrupt(): Promise<void> {
    while (this.#active) {
      try {
        const { turn } = await this.#active.started;
        await this.server.client.request("turn/interrupt", { threadId: this.id, turnId: turn.id });
      } catch (error) {
        if (error instanceof NoReplyError) throw error;
      }
      if (this.#active) await sleep(PAUSE_MS);
    }
  }
}
