// The two ways in which Codex carries the Responses API: a POST answered with server-sent events, and a WebSocket.
import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { type WebSocket, WebSocketServer } from "ws";
import type { JsonObject } from "../../src/base/json.ts";
import type { Certificate } from "./account.ts";
import type { InputItem, RequestBody } from "./request.ts";

/** How a request arrived. */
export type Transport = "websocket" | "http";

/** The way back for one request. */
export interface Channel {
  transport: Transport;
  responseId: string;
  /** Aborts when Codex no longer listens. */
  hungUp: AbortSignal;
  send(events: JsonObject[]): void;
  /** Reports a window of five hours, before any event. It resets at a time in epoch seconds. */
  sendQuota(usedPercent: number, resetAt: number): void;
  /** Ends the stream, which Codex takes for a fault unless it has had the response's last event. */
  end(isWhole: boolean): void;
  refuse(status: number, body: JsonObject, headers?: Record<string, string>): void;
}

/** What a server does with what it gets. */
export interface Handlers {
  onModelRequest(body: RequestBody, channel: Channel): Promise<void>;
  /** Any other request: a status and a body. */
  onOtherRequest(url: string): [number, JsonObject];
}

function httpChannel(response: ServerResponse): Channel {
  const hungUp = new AbortController();
  response.on("close", () => hungUp.abort());
  return {
    transport: "http",
    responseId: `resp_${randomUUID()}`,
    hungUp: hungUp.signal,
    send(events): void {
      if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
      response.write(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
    },
    sendQuota(usedPercent, resetAt): void {
      const fields = { "used-percent": usedPercent, "window-minutes": 300, "reset-at": resetAt };
      for (const [name, value] of Object.entries(fields)) response.setHeader(`x-codex-primary-${name}`, value);
    },
    end: () => void response.end(),
    refuse(status, body, headers): void {
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    },
  };
}

async function serveHttp(incoming: IncomingMessage, response: ServerResponse, handlers: Handlers): Promise<void> {
  const channel = httpChannel(response);
  const body = await incoming.toArray().then(Buffer.concat, () => undefined);
  if (!body || !incoming.complete) return;
  if (incoming.url!.endsWith("/responses")) await handlers.onModelRequest(JSON.parse(body.toString()), channel);
  else channel.refuse(...handlers.onOtherRequest(incoming.url!));
}

/** A request on a socket may send only what is new since the response before it. Handlers get it whole. */
function serveSocket(socket: WebSocket, handlers: Handlers): void {
  const hungUp = new AbortController();
  let conversation: InputItem[] = [];
  socket.on("close", () => hungUp.abort()).on("error", () => {}).on("message", (data) => {
    const { type, generate, previous_response_id: previous, ...body } = JSON.parse(data.toString());
    if (type !== "response.create") return;
    const input = [...previous ? conversation : [], ...body.input];
    conversation = [...input];
    const channel: Channel = {
      transport: "websocket",
      responseId: `resp_${randomUUID()}`,
      hungUp: hungUp.signal,
      send(events): void {
        for (const event of events) {
          if (event.type === "response.output_item.done") conversation.push(event.item as InputItem);
          socket.send(JSON.stringify(event));
        }
      },
      sendQuota: (used_percent, reset_at) =>
        channel.send([{
          type: "codex.rate_limits",
          rate_limits: { primary: { used_percent, window_minutes: 300, reset_at } },
        }]),
      end: (isWhole) => isWhole ? undefined : socket.close(),
      refuse: (status, fields, headers = {}) => channel.send([{ type: "error", status, headers, ...fields }]),
    };
    if (generate !== false) return void handlers.onModelRequest({ ...body, input }, channel);
    // A warm-up, which asks for no answer.
    channel.send(["response.created", "response.completed"].map((type) => ({ type, response: { id: "warm-up" } })));
  });
}

/** Listens on a loopback port. With `transport` at `http`, it tells a Codex that tries a WebSocket to use HTTP. */
export async function serve(
  handlers: Handlers,
  transport: Transport,
  certificate: Certificate | undefined,
): Promise<{ port: number; close(): void }> {
  const server: Server = certificate ? createTlsServer(certificate) : createServer();
  const sockets = new WebSocketServer({ noServer: true, maxPayload: 0 });
  server.on("request", (incoming, response) => serveHttp(incoming, response, handlers));
  server.on("upgrade", (incoming, socket, head) => {
    socket.on("error", () => {});
    if (transport === "http") socket.end("HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n");
    else sockets.handleUpgrade(incoming, socket, head, (opened) => serveSocket(opened, handlers));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    close(): void {
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    },
  };
}
