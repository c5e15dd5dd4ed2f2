// Preloaded into the program: kill -9 just before its Nth rename or removal of a relay file, where N is CRASH_AT.
const fs = require("node:fs");
const process = require("node:process");

// The launcher only hands the variable on to its worker.
let stepsLeft = process.argv.includes("start") ? Infinity : Number(process.env.CRASH_AT);
for (const name of ["renameSync", "rmSync"]) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (/relay\.|\/threads\//.test(args[0]) && --stepsLeft === 0) {
      fs.appendFileSync(process.env.CRASH_LOG, `${process.argv[2]}\n`);
      process.kill(process.pid, "SIGKILL");
    }
    return real(...args);
  };
}
require("node:module").syncBuiltinESMExports();
