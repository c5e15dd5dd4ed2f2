import { RpcError } from "../../codex/client.ts";
import type { RelayClient } from "../protocol.ts";
import { isCodexId } from "../record.ts";
import type { Sending } from "./transport.ts";

/** Starts a turn with the notice. Rejects if the server refuses; undefined means that the turn may have begun. */
export async function startTurn(client: RelayClient, { owner, notice }: Sending): Promise<string | undefined> {
  client.ended.throwIfAborted();
  try {
    const input = [{ type: "text", text: notice }];
    const turnId = (await client.request("turn/start", { threadId: owner.threadId, input }))?.turn?.id;
    return isCodexId(turnId) ? turnId : undefined;
  } catch (error) {
    if (error instanceof RpcError) throw error;
    return undefined;
  }
}
