import type { AnyNode } from "acorn";
import type { Compiled } from "../script.ts";
import { argsPath, textOperands } from "./args-text.ts";
import { isAsync, nameOf, type Tree } from "./tree.ts";

/** Text to put around a node. */
interface Wrapper {
  node: AnyNode;
  before: string;
  after: string;
}

/**
 * QuickJS does not say where a script waits, which loop it spins in, where it threw what is not an Error, or which
 * async function failed with nobody waiting for it. Calls of the guest's probes, which change no value, tell it.
 */
function probeFor(tree: Tree, probes: string, node: AnyNode): Wrapper | undefined {
  const through = (value: AnyNode, call: string): Wrapper => ({
    node: value,
    before: ` ${probes}.${call}(`,
    after: "))",
  });
  switch (node.type) {
    case "ThrowStatement":
      return node.argument.type === "NewExpression" ? undefined : through(node.argument, `thrown(${node.start},`);
    case "ReturnStatement":
    case "AwaitExpression":
      if (!node.argument || tree.enclosingFunction(node)) return undefined;
      return through(node.argument, `reached(${node.start},`);
    case "WhileStatement":
    case "DoWhileStatement":
    case "ForStatement": {
      // A frame knows only the place of its last call, so make one. A label must stay on its loop.
      let loop: AnyNode = node;
      while (tree.parent(loop)?.type === "LabeledStatement") loop = tree.parent(loop)!;
      return { node: loop, before: `{${probes}.watch();`, after: "}" };
    }
    case "CallExpression": {
      if (node.optional) return undefined;
      if (isAsync(tree, node.callee)) return through(node, "watch(");
      const method = node.callee.type === "MemberExpression" ? nameOf(node.callee) : undefined;
      const isLoop = (method === "forEach" || method === "map") && isAsync(tree, node.arguments[0]);
      return isLoop ? through(node.arguments[0]!, "watchCalls(") : undefined;
    }
    default:
      return undefined;
  }
}

/** Probes nest where a chain of `+` did not, so only this many of its links get them, lest the stack overflow. */
const MAX_PROBED_LINKS = 100;

function isLongChain(node: AnyNode): boolean {
  let links = 0;
  for (let link = node; link.type === "BinaryExpression" && links <= MAX_PROBED_LINKS; link = link.left) links++;
  return links > MAX_PROBED_LINKS;
}

/** Probes around text that is built from `args`, and around each such field, which tell when one was missing. */
function argsProbesFor(tree: Tree, probes: string, node: AnyNode): Wrapper[] {
  if (isLongChain(node)) return [];
  const place = `"${node.start}-${node.end}"`;
  const fields = textOperands(tree, node).flatMap((operand) => {
    const path = argsPath(tree, operand);
    if (!path) return [];
    return {
      node: operand,
      before: ` ${probes}.argsField(${place},${operand.start},${JSON.stringify(path)},`,
      after: ")",
    };
  });
  return fields.length ? [...fields, { node, before: ` ${probes}.builtText(${place},`, after: ")" }] : [];
}

const STATEMENT_LISTS = ["Program", "BlockStatement", "SwitchCase"];
const MARKED_STATEMENTS = /^(?:VariableDeclaration|(?:Return|If|Switch|ForOf|ForIn)Statement)$/;

/**
 * QuickJS keeps positions only for calls, operators and expression statements, and blames any other error on the last
 * of those. A marker is one that does nothing, before each other statement and each read of a property.
 */
function markerFor(tree: Tree, node: AnyNode): Wrapper | undefined {
  if (MARKED_STATEMENTS.test(node.type)) {
    return STATEMENT_LISTS.includes(tree.parent(node)!.type) ? { node, before: "0;", after: "" } : undefined;
  }
  if (node.type !== "Identifier" || !tree.memberOf(node)) return undefined;
  // A statement that began with a bracket could join the line before it.
  for (const outer of tree.lineage(node)) {
    if (outer.start !== node.start) break;
    if (outer.type === "ExpressionStatement") return undefined;
  }
  return { node, before: "(0+0,", after: ")" };
}

/** Turns a script into a function that takes the guest's probes and returns the script's body as an async function. */
export function compile(tree: Tree, absent: string[]): Compiled {
  const exportAt = tree.program.body[0]!.start;
  const original = tree.source.text.replace(/^#!/, "//");
  const text = `${original.slice(0, exportAt)}      ${original.slice(exportAt + "export".length)}`;
  const names = new Set(tree.nodes.map((node) => node.type === "Identifier" ? node.name : ""));
  let probes = "$probes";
  while (names.has(probes)) probes += "$";

  // At one offset, inner nodes close, then outer ones; then outer nodes open, then inner ones.
  const wrappers = tree.nodes.flatMap((node) =>
    probeFor(tree, probes, node) ?? markerFor(tree, node) ?? argsProbesFor(tree, probes, node)
  );
  const edits = [
    { at: 0, text: `"use strict";(${probes}=>async function(){` },
    ...wrappers.map(({ node, after }) => ({ at: node.end, text: after })),
    ...wrappers.map(({ node, before }) => ({ at: node.start, text: before })).reverse(),
    { at: text.length, text: "\n})" },
  ].sort((a, b) => a.at - b.at);
  return {
    code: edits.map((edit, index) => text.slice(edits[index - 1]?.at ?? 0, edit.at) + edit.text).join(""),
    insertions: edits.map((edit) => ({ at: edit.at, length: edit.text.length })),
    absent,
  };
}
