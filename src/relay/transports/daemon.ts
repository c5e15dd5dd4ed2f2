import process from "node:process";
import { connectToDaemon } from "../connect.ts";
import { effectivePreferences } from "../preferences.ts";
import type { RelayRecord } from "../record.ts";
import { isOn, replyTimeout, variable } from "../variables.ts";
import { startTurn } from "./start-turn.ts";
import { followTurn, type Sending, type SendOutcome, type Transport } from "./transport.ts";

function whyUnusable({ ownerSurface, codexHome }: RelayRecord): string | undefined {
  if (ownerSurface !== "cli") return "The owner's surface is not cli.";
  const isWanted = variable(process.env, "CLI_LIVE_INJECTION")
    ? isOn(process.env, "CLI_LIVE_INJECTION")
    : effectivePreferences(codexHome).cliLiveInjection;
  return isWanted ? undefined : "It is not switched on.";
}

async function send(sending: Sending): Promise<SendOutcome> {
  const client = await connectToDaemon(sending.record, replyTimeout(process.env));
  try {
    // On a busy thread, `turn/start` would join the user's turn.
    if (!await sending.owner.isIdle()) return { kind: "busy" };
    return await followTurn(sending.owner, await startTurn(client, sending));
  } finally {
    client.end("The notice has been dealt with.");
  }
}

/** The daemon that serves the user's TUI. */
export const DAEMON: Transport = { name: "cli-app-server", whyUnusable, needsSettledOwner: () => true, send };
