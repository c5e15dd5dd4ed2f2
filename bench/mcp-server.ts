import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { NARROWEST_PROFILE } from "../src/host/mcp/policy.ts";
import { THREAD } from "../tests/relay/planted.ts";
import type { World } from "../tests/support/world.ts";
import { connectMcp, type McpClient } from "../tools/mcp-client.ts";
import { PINNED_CODEX } from "../tools/pinned-codex.ts";
import { measured } from "./programs.ts";

/** The measured program as an MCP server, called as Codex would. */
export interface Server extends AsyncDisposable {
  project: string;
  env: World["env"];
  state: string;
  connect(): Promise<McpClient>;
  call(name: string, input: object): Promise<string>;
}

/** Starts one whose state root is the folder `name` of the world. */
export async function startServer(world: World, name: string): Promise<Server> {
  const [project, state] = [world.project, join(world.root, name)];
  const env = { ...world.env, ULTRACODE_FOR_CODEX_HOME: state, CODEX_PROCESS_JOBS_DISABLE_NOTIFY: "1" };
  const _meta = {
    "threadId": THREAD,
    "codex/sandbox-state": { permissionProfile: NARROWEST_PROFILE, sandboxCwd: pathToFileURL(project).href },
    "codex/sandbox-launcher": { codexExecutable: PINNED_CODEX },
  };
  const connect = (): Promise<McpClient> => connectMcp([...measured.command, "mcp"], project, env);
  const client = await connect();
  return {
    project,
    env,
    state,
    connect,
    async call(name, input): Promise<string> {
      const { isError, content } = await client.request("tools/call", { name, arguments: input, _meta });
      if (isError) throw new Error(content[0]?.text);
      return content[0]!.text;
    },
    [Symbol.asyncDispose]: client[Symbol.asyncDispose],
  };
}
