import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { connect, type Socket } from "node:net";
import { isObject } from "../../base/json.ts";

const HEADER_BYTES = 4;
const MAX_FRAME_BYTES = 1024 * 1024;

/** A request to the router. */
export interface IpcRequest {
  method: string;
  version: number;
  params: unknown;
  timeoutMs: number;
  targetClientId?: string;
}

/** The fields of a reply that the relay reads. None can be relied on. */
export interface IpcReply {
  resultType?: unknown;
  error?: unknown;
  handledByClientId?: unknown;
  result?: { clientId?: unknown; result?: { turn?: { id?: unknown } } };
}

/** A connection to the router of Codex's desktop app and VS Code extension: JSON in length-prefixed frames. */
export class IpcConnection {
  clientId = "initializing-client";
  #socket: Socket;
  #unread = Buffer.alloc(0);
  #waiting = new Map<unknown, (reply: IpcReply | undefined) => void>();

  constructor(path: string) {
    this.#socket = connect(path).on("data", (chunk) => this.#receive(chunk));
    // An error is followed by the close, which answers everyone.
    this.#socket.on("error", () => {}).on("close", () => this.#waiting.forEach((answer) => answer(undefined)));
  }

  /** The reply, or undefined after a timeout or the end of the connection. */
  request(request: IpcRequest): Promise<IpcReply | undefined> {
    if (this.#socket.destroyed) return Promise.resolve(undefined);
    const requestId = randomUUID();
    const body = Buffer.from(JSON.stringify({ type: "request", requestId, sourceClientId: this.clientId, ...request }));
    const header = Buffer.alloc(HEADER_BYTES);
    header.writeUInt32LE(body.length);
    this.#socket.write(Buffer.concat([header, body]));
    return new Promise((resolve) => {
      const answer = (reply?: IpcReply): void => {
        clearTimeout(timer);
        this.#waiting.delete(requestId);
        resolve(reply);
      };
      const timer = setTimeout(answer, request.timeoutMs);
      this.#waiting.set(requestId, answer);
    });
  }

  close(): void {
    this.#socket.destroy();
  }

  #receive(chunk: Buffer): void {
    this.#unread = Buffer.concat([this.#unread, chunk]);
    while (this.#unread.length >= HEADER_BYTES) {
      const length = this.#unread.readUInt32LE();
      if (length < 1 || length > MAX_FRAME_BYTES) return this.close();
      if (this.#unread.length < HEADER_BYTES + length) return;
      const text = this.#unread.toString("utf8", HEADER_BYTES, HEADER_BYTES + length);
      this.#unread = this.#unread.subarray(HEADER_BYTES + length);
      try {
        const frame: unknown = JSON.parse(text);
        if (isObject(frame) && frame.type === "response") this.#waiting.get(frame.requestId)?.(frame);
      } catch {
        return this.close();
      }
    }
  }
}
