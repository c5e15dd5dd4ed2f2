import { RpcError } from "../../codex/client.ts";
import { isCodexId, type RelayRecord, type TransportName } from "../record/record.ts";
import type { RelayClient } from "../thread/connect.ts";
import type { ThreadReader } from "../thread/reader.ts";

/** What became of a send. Only `not_accepted` lets the next transport try, and only it and `busy` a later attempt. */
export type SendOutcome =
  /** Codex has stored the notice; with a `turnId`, it has also answered it in that turn. */
  | { kind: "accepted"; turnId?: string }
  | { kind: "not_accepted"; reason: string }
  /** Nothing was sent, because the owner is in a turn or held by another process. */
  | { kind: "busy" }
  | { kind: "uncertain"; turnId?: string };

/** A notice on its way. */
export interface Sending {
  /** The first job of the batch. */
  record: RelayRecord;
  owner: ThreadReader;
  notice: string;
}

/** One way to put a notice into a thread. */
export interface Transport {
  name: TransportName;
  /** Undefined when it is worth trying for this job. */
  whyUnusable(record: RelayRecord): string | undefined;
  needsSettledOwner(record: RelayRecord): boolean;
  /** May reject only while the notice cannot have left this process. */
  send(sending: Sending): Promise<SendOutcome>;
}

/** The outcome of a send that certainly did not arrive. */
export function notAccepted(reason: string): SendOutcome {
  return { kind: "not_accepted", reason };
}

/** The outcome of a send that has started a turn in another process. */
export async function followTurn(owner: ThreadReader, turnId: string | undefined): Promise<SendOutcome> {
  const isCompleted = turnId && await owner.completes(turnId).catch(() => false);
  return { kind: isCompleted ? "accepted" : "uncertain", turnId };
}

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
