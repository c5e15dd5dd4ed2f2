import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { IpcConnection } from "../../src/relay/deliver/ipc-connection.ts";
import { formatNotice, isNotice } from "../../src/relay/deliver/notice.ts";
import { END_STATUSES, isJobId, needsRecap, readRelayRecord } from "../../src/relay/record/record.ts";
import { transition } from "../../src/relay/record/transition.ts";
import { viewOf } from "../../src/relay/record/view.ts";
import { scratch } from "../support/scratch.ts";
import { copyOfSample, damage, fuzzFile, runs } from "./damage.ts";

Deno.test("a damaged relay record is passed over, or is safe to sort, show, announce and move on", async () => {
  using sample = copyOfSample("relay-v1.json", "relay.json");
  await fuzzFile(sample.path, 600, () => {
    const record = readRelayRecord(sample.root);
    if (!record) return;
    for (const text of [record.createdAt, record.cwd, record.codexHome]) assert.equal(typeof text, "string");
    assert.equal(typeof viewOf(record).notification.status, "string");
    needsRecap(record);
    if (record.outcome) assert.ok(isNotice(formatNotice([record])));
    for (const type of ["result_viewed", "picked_up", "notice_arrived", "found_in_turn"]) {
      transition(record, { type, notice: "", pickupId: "P", turnId: "T" }, "now");
    }
  });
});

Deno.test("only what the relay could have written passes for a notice", () => {
  const outcome = fc.record({ status: fc.constantFrom(...END_STATUSES), exitCode: fc.option(fc.integer()) });
  const job = fc.record({ id: fc.uuid().map((id) => `job_${id}`), outcome });
  const jobs = fc.uniqueArray(job, { minLength: 1, maxLength: 20, selector: ({ id }) => id });
  fc.assert(
    fc.property(jobs, damage, (ended, change) => {
      assert.ok(isNotice(formatNotice(ended)));
      const text = change(formatNotice(ended));
      if (!isNotice(text)) return;
      const read = text.split("\n").filter((line) => line.includes("`")).map((line) => ({
        id: line.split("`")[1],
        outcome: {
          status: /status (\w+)/.exec(line)?.[1] ?? "completed",
          exitCode: line.includes("exit code") ? 0 : null,
        },
      }));
      assert.ok(read.every(({ id, outcome }) => isJobId(id) && END_STATUSES.includes(outcome.status)));
      assert.equal(formatNotice(read), text.replace(/code -?\d+/g, "code 0"));
    }),
    runs(500),
  );
});

Deno.test("an IPC reply survives any chunking, and damaged frames give no reply that was not sent", async () => {
  using directory = scratch();
  const path = join(directory.path, "ipc.sock");
  const server = createServer();
  await once(server.listen(path), "listening");
  const frame = (value) => {
    const header = Buffer.alloc(4);
    header.writeUInt32LE(JSON.stringify(value).length);
    return header.toString("latin1") + JSON.stringify(value);
  };
  const others = fc.array(fc.jsonValue({ maxDepth: 2 }), { maxLength: 3 });
  const property = fc.asyncProperty(
    others,
    fc.option(damage),
    fc.integer({ min: 1, max: 200 }),
    async (noise, change, size) => {
      const connection = new IpcConnection(path);
      const reply = connection.request({ method: "m", version: 1, params: {}, timeoutMs: 600_000 });
      const [socket] = await once(server, "connection");
      const [request] = await once(socket.on("error", () => {}), "data");
      const response = {
        type: "response",
        requestId: JSON.parse(request.subarray(4)).requestId,
        resultType: "success",
      };
      const sound = [...noise, response].map(frame).join("");
      const stream = change ? change(sound) : sound;
      for (let at = 0; at < stream.length && socket.writable; at += size) {
        await nextTurn(socket.write(stream.slice(at, at + size), "latin1"));
      }
      socket.end();
      const got = await reply;
      connection.close();
      socket.destroy();
      if (stream === sound) assert.deepEqual(got, response);
      else if (got?.resultType === "success") {
        assert.ok(
          stream.includes('"success"') && got.requestId === response.requestId,
        );
      }
    },
  );
  await fc.assert(property, runs(100)).finally(() => once(server.close(), "close"));
});
