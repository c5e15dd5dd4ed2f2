import { realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import process from "node:process";
import { unlessMissing } from "../base/files.ts";

/** The path of the socket behind `path`, with links resolved. Throws unless only this user can have put it there. */
export function privateSocket(path: string): string {
  const socket = unlessMissing(() => realpathSync(path));
  if (!socket) throw new Error(`There is no socket at ${path}.`);
  if (!statSync(socket).isSocket()) throw new Error(`${socket} is not a socket.`);
  for (const part of [socket, dirname(socket)]) {
    const { uid, mode } = statSync(part);
    if (uid !== process.getuid?.()) throw new Error(`The socket is insecure: another user owns ${part}.`);
    if (mode & 0o077) throw new Error(`The socket is insecure: other users have access to ${part}.`);
  }
  return socket;
}
