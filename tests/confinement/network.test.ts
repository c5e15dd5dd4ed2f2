// What commands can reach. Every address here is a listener of the test's own.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { networkProblem } from "../../src/confinement/network.ts";
import { execute } from "../ship/support.ts";
import { writeFiles } from "../support/scratch.ts";
import { createWorld, portable } from "../support/world.ts";
import { asking, assertRefused, lacks, managedCodex, noticesOf, printed, WRITE } from "./support.ts";

async function listen(...where) {
  const server = createServer((_, response) => (service.hits++, response.end("REACHED\n"))).listen(...where);
  await once(server, "listening");
  const { address, port } = server.address();
  const service = { hits: 0, url: `http://${address}:${port}/`, [Symbol.dispose]: () => server.close() };
  return service;
}

/** Asks directly, and then through the proxy, which the shell was told to forget. */
const reach = ({ url }) =>
  `curl -sm5 --noproxy '*' ${url}; curl -sm5 --noproxy '' -x "$(tr '\\0' '\\n' </proc/$$/environ | sed -n s/^HTTP_PROXY=//p)" ${url}`;

Deno.test("this machine's own ports are out of reach, whatever the user's config lets through Codex's proxy", async () => {
  await using world = await createWorld({ isUnprivileged: true });
  using service = await listen(0, "127.0.0.1");
  const socket = join(world.root, "service.sock");
  using local = await listen(socket);
  const tables = [
    "",
    `domains = { "127.0.0.1" = "allow" }\ndangerously_allow_all_unix_sockets = true`,
    `domains = { "*" = "allow" }`,
  ];
  const config = world.readConfig();
  for (const table of tables) {
    world.editConfig(() => `${config}\n[features.network_proxy]\nenabled = ${table !== ""}\n${table}\n`);
    const run = await world.run(...asking(`curl -sm5 --unix-socket ${socket} http://a/; ${reach(service)}`), ...WRITE);
    assert.deepEqual([run.code, service.hits, local.hits], [0, 0, 0]);
    assert.equal(/cannot give agents a private loopback/.test(noticesOf(run)), table.includes("*"));
  }
  assert.equal(
    printed(await world.run(...asking(`curl -s ${service.url}`), "--agent-network", "enabled")),
    "REACHED\n",
  );
});

Deno.test("a list of hosts opens those and no other, and a refusal names the flag", async () => {
  await using world = await createWorld();
  using registry = await listen(0, "127.0.0.1");
  using other = await listen(0, "127.0.0.3");
  const hosts = ["--agent-network", "127.0.0.1, Registry.Invalid"];
  assert.equal(printed(await world.run(...asking(`curl -s ${registry.url}`), ...hosts)), "REACHED\n");
  const run = await world.run(...asking(reach(other)), ...hosts);
  assert.match(
    noticesOf(run),
    /stopped from reaching 127.0.0.3.* --agent-network 127.0.0.1,registry.invalid,127.0.0.3/,
  );
  assert.equal(other.hits, 0);
  const resumed = await world.run(
    "--resume-from-run-id",
    run.runId,
    "--agent-network",
    "127.0.0.1,registry.invalid,127.0.0.3",
  );
  assert.equal(printed(resumed), "REACHED\n");
  for (const bad of ["https://a.invalid", "a.invalid:443", "*", "enable", "enabled,a.invalid"]) {
    await assertRefused(
      world,
      /--agent-network must be disabled, enabled or hosts with no scheme or port/,
      "--agent-network",
      bad,
    );
  }
});

Deno.test("where a policy turns the proxy off or widens it, commands get no sockets and hosts are refused", async (t) => {
  await using world = await createWorld();
  using service = await listen(0, "127.0.0.1");
  writeFiles(world.project, { ".env": "TOKEN=HIDDEN" });
  for (const policy of ["[features]\nnetwork_proxy = false", `[experimental_network.domains]\n"127.0.0.1" = "allow"`]) {
    const command = ["--command", managedCodex(world, policy)];
    await t.step({
      name: `${policy.replace("\n", " ")} (needs unshare)`,
      ignore: lacks(command[1], "--version"),
      async fn() {
        const run = await world.run(...asking(`${reach(service)}; cat .env; mktemp`), ...command);
        assert.match(printed(run), /^cat: .env: Permission denied\n.*scratch/);
        assert.match(noticesOf(run), /cannot give agents a private loopback \((a command reached|your managed policy)/);
        const own = await world.run("--script", portable(`return exec(${JSON.stringify(reach(service))})`), ...command);
        assert.match(noticesOf(own), /cannot give agents a private loopback/);
        await assertRefused(
          world,
          /cannot keep agents to the hosts/,
          ...command,
          "--agent-network",
          "registry.invalid",
        );
        assert.equal(service.hits, 0);
      },
    });
  }
});

Deno.test("the proof fails for a command that nothing confines", async () => {
  const problem = await networkProblem((argv) => execute(argv, "/", { PATH: "/usr/bin:/bin" }).then(() => undefined));
  assert.equal(problem, "a command reached a port of this machine");
});
