import { APP_SERVER } from "./app-server.ts";
import { DAEMON } from "./daemon.ts";
import { DESKTOP_IPC, VSCODE_IPC } from "./private-ipc.ts";
import { QUEUE } from "./queue.ts";
import type { Transport } from "./transport.ts";

/** The transports, in the order in which they are tried. */
export const TRANSPORTS: Transport[] = [QUEUE, DAEMON, DESKTOP_IPC, VSCODE_IPC, APP_SERVER];
