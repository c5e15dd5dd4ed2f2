/**
 * Returns the `require` of the command, which loads the parts in `directory` without the lookups that Node makes for
 * each file. The build copies this function's text into the command, so it can use nothing else in this file.
 */
export function partLoader(nodeRequire: NodeJS.Require, directory: string): (name: string) => unknown {
  const { readFileSync } = nodeRequire("node:fs") as typeof import("node:fs");
  const { join } = nodeRequire("node:path") as typeof import("node:path");
  const { compileFunction } = nodeRequire("node:vm") as typeof import("node:vm");
  const loaded = new Map<string, unknown>();

  function evaluate(filename: string): object {
    const exports = {};
    const part = compileFunction(readFileSync(filename, "utf8"), ["require", "exports", "__filename"], { filename });
    part(load, exports, filename);
    return exports;
  }

  /** Stands for a module of Node's until the first use, since each of these takes a millisecond or two to load. */
  function deferred(name: string): object {
    const get = (_: object, key: string): unknown => Object.setPrototypeOf(standIn, nodeRequire(name))[key];
    const standIn: object = Object.create(new Proxy({}, { get }));
    return standIn;
  }

  function load(name: string): unknown {
    if (!loaded.has(name)) {
      const loadBuiltin = /^node:(crypto|child_process|fs\/promises|perf_hooks)$/.test(name) ? deferred : nodeRequire;
      loaded.set(name, name.startsWith("./") ? evaluate(join(directory, name)) : loadBuiltin(name));
    }
    return loaded.get(name);
  }
  return load;
}
