// Preloaded, it makes Node look like one on macOS whose sandbox does not let it start ps.
const childProcess = require("node:child_process");
const process = require("node:process");
const { execFileSync } = childProcess;

Object.defineProperty(process, "platform", { value: "darwin" });
childProcess.execFileSync = (file, ...rest) => {
  if (file === "/bin/ps") throw Object.assign(new Error("spawnSync /bin/ps EPERM"), { code: "EPERM" });
  return execFileSync(file, ...rest);
};
