// What the MCP server costs: a hook with nothing to say, and launches against the same from the command line.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { identify } from "../src/base/process-identity.ts";
import { THREAD } from "../tests/relay/planted.ts";
import { until } from "../tests/support/scratch.ts";
import { ACCEPT, createWorld, ultracode } from "../tests/support/world.ts";
import { type Server, startServer } from "./mcp-server.ts";
import { medians, ratio, type Row } from "./measure.ts";
import { bareNode, cli } from "./programs.ts";

const OLD_JOBS = 1000;
const SCRIPT = ultracode('return agent("Hello")');

const TOOL_CALL = { turn_id: "turn-0001", tool_name: "Bash", tool_input: { command: "ls src" } };
const HOOK_INPUTS = {
  UserPromptSubmit: { prompt: "Explain this file." },
  PreToolUse: TOOL_CALL,
  PostToolUse: { ...TOOL_CALL, tool_response: "main.ts\n" },
  Stop: {},
};

/** Copies of one of the thread's jobs that has ended and been read. */
async function addOldJobs({ call, state }: Server): Promise<void> {
  const { id } = JSON.parse(await call("process_start", { argv: ["true"] })).job;
  await call("job_status", { id, wait: true });
  const { workerPid } = JSON.parse(await call("job_result", { id })).job;
  await until("its worker has stopped writing", () => !identify(workerPid));
  for (let index = 1; index < OLD_JOBS; index++) {
    const copy = `job-${index.toString(36)}-00000000`;
    const directory = join(state, "processes", copy);
    cpSync(join(state, "processes", id), directory, { recursive: true });
    for (const file of ["job.json", "relay.json"].map((name) => join(directory, name))) {
      writeFileSync(file, readFileSync(file, "utf8").replaceAll(id, copy));
    }
  }
}

async function* hookRows(fresh: Server, old: Server): AsyncIterable<Row> {
  for (const [event, input] of Object.entries(HOOK_INPUTS)) {
    const hook = (server: Server) => async (): Promise<void> => {
      if (await server.call("hook", { event, session_id: THREAD, ...input })) throw new Error(`${event} spoke.`);
    };
    const [none, many] = await medians(200, hook(fresh), hook(old));
    const detail = `${many.toFixed(2)} ms with ${OLD_JOBS} old jobs, ${none.toFixed(2)} ms with none`;
    yield { name: `${event} hook through MCP`, value: Math.max(none, many), target: 5, unit: "ms", detail };
  }
}

/** The two hooks around a command that is not known to be short, and so is timed. */
async function timingRow({ call, project }: Server): Promise<Row> {
  const tool_input = { command: "# cpj:foreground\nnpm test" };
  const input = { ...TOOL_CALL, session_id: THREAD, cwd: project, tool_use_id: "exec-0001", tool_input };
  const [value] = await medians(200, async () => {
    for (const event of ["PreToolUse", "PostToolUse"]) await call("hook", { event, ...input });
  });
  return { name: "Timing a command, both hooks through MCP", value, target: 5, unit: "ms", detail: "" };
}

async function* launchRows(server: Server): AsyncIterable<Row> {
  const { call, connect } = server;
  const ids: string[] = [];
  const launch = (start: () => Promise<string>) => async (): Promise<void> => {
    const record = JSON.parse(await start());
    ids.push(record.jobId ?? record.job.id);
  };
  // Untimed, so that no launch competes with the job before it.
  const settle = async (): Promise<void> => void await call("job_status", { id: ids.pop(), wait: true });
  const compare = async (name: string, input: object, args: string[]): Promise<Row> => {
    const [tool, , command] = await medians(
      9,
      launch(() => call(name, input)),
      settle,
      launch(() => cli(server, ...args)),
      settle,
    );
    return ratio(`${name} through MCP, against the command line`, tool, command);
  };
  yield await compare("process_start", { argv: ["true"] }, ["process", "start", "--json", "--", "true"]);
  yield await compare("workflow_run", { script: SCRIPT }, ["run", ACCEPT, "--script", SCRIPT]);
  const session = async (): Promise<void> => await (await connect())[Symbol.asyncDispose]();
  const [startUp, node] = await medians(9, session, () => bareNode(server));
  yield ratio("Starting the MCP server, against `node -e 0`", startUp, node);
}

/** The MCP server's speed targets. */
export async function* suite(): AsyncIterable<Row> {
  await using world = await createWorld();
  await using fresh = await startServer(world, "fresh");
  await using old = await startServer(world, "old");
  await addOldJobs(old);
  yield* hookRows(fresh, old);
  yield await timingRow(fresh);
  yield* launchRows(fresh);
}
