import { join } from "node:path";
import process from "node:process";
import { PRODUCT } from "../../base/product.ts";
import { isCodexId, type Surface, type TransportName } from "../record/record.ts";
import { privateSocket } from "../thread/connect.ts";
import { isOn, replyTimeout, variable } from "../variables.ts";
import { IpcConnection, type IpcReply, type IpcRequest } from "./ipc-connection.ts";
import { followTurn, notAccepted, type Sending, type SendOutcome, type Transport } from "./transport.ts";

const SETUP_TIMEOUT_MS = 15_000;

type StartRequest = Omit<IpcRequest, "method" | "timeoutMs">;

function refusal(method: string, reply: IpcReply | undefined): string {
  return reply ? `${method} was refused: ${JSON.stringify(reply.error)}` : `${method} got no reply.`;
}

/** The desktop app wants version 2, addressed to the client that holds the thread; the extension wants version 1. */
async function startRequest(router: IpcConnection, { owner, notice }: Sending, version: 1 | 2): Promise<StartRequest> {
  const { threadId, threadId: conversationId } = owner;
  const input = [{ type: "text", text: notice, text_elements: [] }];
  if (version === 1) return { version, params: { conversationId, turnStartParams: { input } } };
  const method = "thread-owner-discovery";
  const params = { hostId: "local", conversationId };
  const reply = await router.request({ method, version: 1, params, timeoutMs: SETUP_TIMEOUT_MS });
  const targetClientId = reply?.resultType === "success" && reply.handledByClientId;
  if (typeof targetClientId !== "string") throw new Error(refusal(method, reply));
  return {
    version,
    targetClientId,
    params: { conversationId, turnStart: { request: { threadId, input }, context: {} } },
  };
}

async function startTurn(router: IpcConnection, sending: Sending, version: 1 | 2): Promise<SendOutcome> {
  const request = await startRequest(router, sending, version).catch((error: Error) => error);
  if (request instanceof Error) return notAccepted(request.message);
  if (!await sending.owner.isIdle()) return { kind: "busy" };
  const method = "thread-follower-start-turn";
  const timeoutMs = replyTimeout(process.env);
  const reply = await router.request({ ...request, method, timeoutMs });
  if (reply?.resultType === "error") {
    // The router itself reports a client that took the request and never answered, which may have started the turn.
    const mayHaveStarted = /time.?out|timed out|disconnect/i.test(JSON.stringify(reply.error ?? ""));
    return mayHaveStarted ? { kind: "uncertain" } : notAccepted(refusal(method, reply));
  }
  const turnId = reply?.result?.result?.turn?.id;
  return followTurn(sending.owner, isCodexId(turnId) ? turnId : undefined);
}

async function send(sending: Sending, versions: (1 | 2)[]): Promise<SendOutcome> {
  const path = variable(process.env, "PRIVATE_IPC_SOCKET") ?? join(sending.record.codexHome, "ipc", "ipc.sock");
  const router = new IpcConnection(privateSocket(path));
  try {
    const method = "initialize";
    const params = { clientType: PRODUCT };
    const reply = await router.request({ method, version: 0, params, timeoutMs: SETUP_TIMEOUT_MS });
    if (typeof reply?.result?.clientId !== "string") return notAccepted(refusal(method, reply));
    router.clientId = reply.result.clientId;
    const reasons: string[] = [];
    for (const version of versions) {
      const outcome = await startTurn(router, sending, version);
      if (outcome.kind !== "not_accepted") return outcome;
      reasons.push(outcome.reason);
    }
    return notAccepted(reasons.join(" "));
  } finally {
    router.close();
  }
}

function privateIpc(name: TransportName, surface: Surface, platforms: string[], versions: (1 | 2)[]): Transport {
  return {
    name,
    whyUnusable({ ownerSurface }): string | undefined {
      if (isOn(process.env, "DISABLE_PRIVATE_IPC")) return "It is switched off.";
      if (ownerSurface !== surface) return `The owner's surface is not ${surface}.`;
      const isPossible = platforms.includes(process.platform) || variable(process.env, "PRIVATE_IPC_SOCKET");
      return isPossible ? undefined : `It does not exist on ${process.platform}.`;
    },
    needsSettledOwner: () => true,
    send: (sending) => send(sending, versions),
  };
}

/** The private router of the desktop app. A wrong version is refused, so both are tried, the likelier first. */
export const DESKTOP_IPC: Transport = privateIpc("desktop-ipc", "app", ["darwin"], [2, 1]);

/** The same router, for the VS Code extension. */
export const VSCODE_IPC: Transport = privateIpc("vscode-ipc", "vscode", ["darwin", "linux"], [1, 2]);
