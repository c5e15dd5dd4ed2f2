import assert from "node:assert/strict";
import { AppServerClient, type ClientOptions, NoReplyError, RpcError } from "../../src/codex/client.ts";
import { until } from "../support/scratch.ts";

function connect(options?: ClientOptions) {
  const carrier = {
    sent: [],
    closed: 0,
    send: (text) => carrier.sent.push(JSON.parse(text)),
    close: () => carrier.closed++,
  };
  const client = new AppServerClient(carrier, options);
  return { client, carrier, say: (message) => client.receive(JSON.stringify(message)) };
}

Deno.test("a flood of requests goes out a few at a time, and each gets its own reply", async () => {
  const { client, carrier, say } = connect();
  const results = Promise.all(Array.from({ length: 200 }, (_, n) => client.request("echo", { n })));
  for (let answered = 0; answered < 200;) {
    await until("more are sent", () => carrier.sent.length);
    assert.ok(carrier.sent.length <= 48);
    answered += carrier.sent.length;
    for (const { id, params } of carrier.sent.splice(0).reverse()) say({ id, result: params.n });
  }
  assert.deepEqual(await results, [...Array(200).keys()]);
});

Deno.test("an overloaded reply is retried, and any other error is not", async () => {
  const { client, carrier, say } = connect();
  const result = client.request("echo", {});
  say({ id: 1, error: { code: -32001, message: "busy" } });
  await until("it is sent again", () => carrier.sent.length === 2);
  say({ id: 2, error: { code: -32600, message: "bad" } });
  await assert.rejects(result, new RpcError(-32600, "bad"));
  assert.equal(carrier.sent.length, 2);
});

Deno.test("a server request is refused even when its id is one of ours, and noise is skipped", async () => {
  const heard = [];
  const { client, carrier, say } = connect({ onNotification: (notification) => heard.push(notification) });
  const result = client.request("echo", {});
  for (const noise of ["", "Welcome!", "null", "[1]"]) client.receive(noise);
  say({ id: 1, method: "item/tool/call", params: {} });
  say({ method: "warning", params: { message: "hm" } });
  say({ id: 1, result: "mine" });
  assert.equal(await result, "mine");
  assert.deepEqual([carrier.sent[1].id, carrier.sent[1].error.code], [1, -32601]);
  assert.deepEqual(heard, [{ method: "warning", params: { message: "hm" } }]);
});

Deno.test("a timeout fails one request of a live server, and ends a silent one", async () => {
  const { client, carrier, say } = connect({ timeoutMs: 5 });
  const lost = client.request("lost", {});
  say({ method: "warning", params: {} });
  await assert.rejects(lost, NoReplyError);
  assert.equal(carrier.closed, 0);
  await assert.rejects(client.request("unheard", {}), /did not answer unheard/);
  assert.equal(carrier.closed, 1);
});

Deno.test("the end of the connection fails open, queued and later requests", async () => {
  const { client, carrier } = connect();
  const requests = Array.from({ length: 60 }, () => client.request("echo", {}));
  client.end("gone");
  client.end("again");
  for (const outcome of await Promise.allSettled([...requests, client.request("late", {})])) {
    assert.deepEqual(outcome, { status: "rejected", reason: new NoReplyError("gone") });
  }
  assert.deepEqual([carrier.sent.length, carrier.closed], [48, 1]);
});
