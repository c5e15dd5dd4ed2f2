import { setTimeout as sleep } from "node:timers/promises";
import { afterAwake, Slots } from "../base/async.ts";
import { isObject } from "../base/json.ts";
import { PRODUCT, VERSION } from "../base/product.ts";
import type { Requests } from "./protocol.ts";

/** A flooded server drops replies without a word, so no more than this many requests wait for one. */
const MAX_IN_FLIGHT = 48;
const OVERLOADED = -32001;
const METHOD_NOT_FOUND = -32601;

/** Takes whole messages to a server: lines on a pipe, or frames on a socket. */
export interface Carrier {
  send(message: string): void;
  /** Lets go of the server. Called once, when the connection ends for any reason. */
  close(): void;
}

/** A message from the server that needs no reply. */
export interface Notification {
  method: string;
  params: unknown;
}

/** How a client behaves. */
export interface ClientOptions {
  /** How long each request may wait for its reply. Default: two minutes. */
  timeoutMs?: number;
  onNotification?: (notification: Notification) => void;
  /** Gives the result for a request of the server's, or nothing to refuse it. */
  onRequest?: (method: string) => object | undefined;
}

/** The server refused a request, which therefore had no effect. */
export class RpcError extends Error {
  constructor(readonly code: number, message: string) {
    super(message);
  }
}

/** A request timed out or the connection ended, so it may or may not have had its effect. */
export class NoReplyError extends Error {}

interface Pending {
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/** The parameters and result of each request that a client can make. */
export type MethodTable<Methods> = { [Method in keyof Methods]: { params: unknown; result: unknown } };

/** JSON for a strict reader, which drops a whole message that holds half of a surrogate pair. */
function serialize(message: object): string {
  return JSON.stringify(message).replace(/\\\\|\\ud[89a-f]../g, (escape) => escape.length > 2 ? "\ufffd" : escape);
}

function parse(text: string): Record<string, unknown> | undefined {
  try {
    const message: unknown = JSON.parse(text);
    return isObject(message) ? message : undefined;
  } catch {
    // A wrapper script around Codex may print lines of its own.
    return undefined;
  }
}

/**
 * The client's side of the app-server's JSON-RPC. Whoever owns the carrier passes each incoming message to `receive`,
 * and calls `end` when it breaks. `Methods` lists the parameters and result of each request.
 */
export class AppServerClient<Methods extends MethodTable<Methods> = Requests> {
  readonly #pending = new Map<unknown, Pending>();
  readonly #inFlight = new Slots(MAX_IN_FLIGHT);
  readonly #ended = new AbortController();
  /** How long each request from now on may wait for its reply. */
  timeoutMs: number;
  #lastId = 0;
  #messagesHeard = 0;

  constructor(private readonly carrier: Carrier, private readonly options: ClientOptions = {}) {
    this.timeoutMs = options.timeoutMs ?? 120_000;
  }

  /** Aborts, with a `NoReplyError`, when the connection ends. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  /** The opening handshake. The server then keeps the `unwanted` notifications to itself. */
  async initialize(unwanted: string[] = []): Promise<Requests["initialize"]["result"]> {
    const params: Requests["initialize"]["params"] = {
      clientInfo: { name: PRODUCT, version: VERSION },
      capabilities: { experimentalApi: true, optOutNotificationMethods: unwanted },
    };
    const result = await this.#call("initialize", params);
    this.carrier.send(serialize({ method: "initialized" }));
    return result as Requests["initialize"]["result"];
  }

  /** Resolves with the result, or rejects with an `RpcError` or a `NoReplyError`. */
  request<Method extends keyof Methods & string>(
    method: Method,
    params: Methods[Method]["params"],
  ): Promise<Methods[Method]["result"]> {
    return this.#call(method, params);
  }

  /** Takes in one message from the server. */
  receive(text: string): void {
    const message = parse(text);
    if (!message || this.ended.aborted) return;
    this.#messagesHeard++;
    const { id, method, params, result, error } = message;
    if (typeof method !== "string") {
      const pending = this.#pending.get(id);
      if (isObject(error)) pending?.reject(new RpcError(Number(error.code), String(error.message)));
      else pending?.resolve(result);
    } else if (id === undefined) {
      this.options.onNotification?.({ method, params });
    } else {
      // Nobody is here to approve or answer anything, and an unanswered request would stall its turn.
      const [result, error] = [this.options.onRequest?.(method), {
        code: METHOD_NOT_FOUND,
        message: "This client is unattended.",
      }];
      this.carrier.send(serialize(result ? { id, result } : { id, error }));
    }
  }

  /** Ends the connection: every open and later request fails with `reason`. */
  end(reason: string): void {
    if (this.ended.aborted) return;
    this.#ended.abort(new NoReplyError(reason));
    for (const pending of this.#pending.values()) pending.reject(this.ended.reason);
    this.carrier.close();
  }

  #call(method: string, params: unknown): Promise<unknown> {
    return this.#inFlight.run(async () => {
      const deadline = Date.now() + this.timeoutMs;
      for (let pauseMs = 10;; pauseMs = Math.min(pauseMs * 2, 1000)) {
        try {
          return await this.#exchange(method, params);
        } catch (error) {
          if (!(error instanceof RpcError && error.code === OVERLOADED)) throw error;
          if (Date.now() > deadline) throw new NoReplyError(`Codex stayed too busy to take ${method}.`);
          await sleep(pauseMs * (0.5 + Math.random()));
        }
      }
    });
  }

  async #exchange(method: string, params: unknown): Promise<unknown> {
    this.ended.throwIfAborted();
    const id = ++this.#lastId;
    const { timeoutMs } = this;
    const heardBefore = this.#messagesHeard;
    const cancelTimer = afterAwake(timeoutMs, () => {
      const reason = `Codex did not answer ${method} within ${timeoutMs / 1000} s.`;
      // A server that said nothing at all in that time is stuck for everyone.
      if (this.#messagesHeard === heardBefore) this.end(reason);
      else this.#pending.get(id)?.reject(new NoReplyError(reason));
    });
    try {
      return await new Promise((resolve, reject) => {
        this.#pending.set(id, { resolve, reject });
        this.carrier.send(serialize({ id, method, params }));
      });
    } finally {
      cancelTimer();
      this.#pending.delete(id);
    }
  }
}
