import type {
  AnyNode,
  AssignmentProperty,
  CallExpression,
  Identifier,
  MemberExpression,
  Program,
  Property,
} from "acorn";
import { fullAncestor } from "acorn-walk";
import { analyze, type Variable } from "eslint-scope";
import type { Source } from "../source.ts";
import { parseScript } from "./parse.ts";

/** A node that declares a function. */
export type FunctionNode = Extract<AnyNode, { params: unknown }>;

/** A name that a script declares. */
export interface Binding {
  /** The name in its declaration. */
  id: Identifier;
  /** Every place that reads it. */
  reads: Identifier[];
  /** Whether anything but its declaration sets it. */
  reassigned: boolean;
}

/** Whether `node` declares a function. */
export function isFunction(node: AnyNode | undefined): node is FunctionNode {
  return node !== undefined && "params" in node;
}

/** Whether `node` is an async function, or always names one. */
export function isAsync(tree: Tree, node: AnyNode | undefined): boolean {
  const target = node?.type === "Identifier" ? tree.definition(node) : node;
  return isFunction(target) && target.async && !target.generator;
}

/** Whether `node` is the literal `null`. */
export function isNull(node: AnyNode): boolean {
  return node.type === "Literal" && node.raw === "null";
}

/** The name of a property or member, when the text gives it. */
export function nameOf(node: Property | AssignmentProperty | MemberExpression): string | undefined {
  const key = node.type === "Property" ? node.key : node.property;
  if (key.type === "Literal") return String(key.value);
  if (key.type === "TemplateLiteral" && key.expressions.length === 0) return key.quasis[0]!.value.cooked ?? undefined;
  return key.type === "Identifier" && !node.computed ? key.name : undefined;
}

/** A parsed script, with its parents and scopes. */
export class Tree {
  readonly source: Source;
  readonly program: Program;
  /** Every node, children before parents. */
  readonly nodes: AnyNode[] = [];
  /** The uses of each name that the script does not declare, in order. */
  readonly freeNames = new Map<string, Identifier[]>();
  readonly #parents = new Map<AnyNode, AnyNode | undefined>();
  readonly #bindings = new Map<unknown, Binding>();

  constructor(source: Source) {
    ({ source: this.source, program: this.program } = parseScript(source));
    fullAncestor(this.program, (node, _, ancestors) => {
      this.nodes.push(node as AnyNode);
      this.#parents.set(node as AnyNode, ancestors.at(-2) as AnyNode | undefined);
    });
    const { scopes, globalScope } = analyze(this.program as never, {
      ecmaVersion: 2025,
      sourceType: "module",
      ignoreEval: true,
    });
    for (const scope of scopes) for (const variable of scope.variables) this.#bind(variable);
    for (const { identifier } of globalScope!.through) {
      const uses = this.freeNames.get(identifier.name) ?? [];
      uses.push(identifier as Identifier);
      this.freeNames.set(identifier.name, uses);
    }
  }

  #bind({ identifiers, references }: Variable): void {
    const binding: Binding = {
      id: identifiers[0] as Identifier,
      reads: references.filter((use) => use.isRead()).map((use) => use.identifier as Identifier),
      reassigned: identifiers.length > 1 || references.some((use) => use.isWrite() && !use.init),
    };
    if (!binding.id) return;
    for (const id of [...identifiers, ...references.map((use) => use.identifier)]) this.#bindings.set(id, binding);
  }

  /** The node that holds `node`. */
  parent(node: AnyNode): AnyNode | undefined {
    return this.#parents.get(node);
  }

  /** `node`, then each node around it. */
  *lineage(node: AnyNode): Generator<AnyNode> {
    for (let at: AnyNode | undefined = node; at; at = this.parent(at)) yield at;
  }

  /** The innermost function around `node`; undefined at the top level. */
  enclosingFunction(node: AnyNode): FunctionNode | undefined {
    for (const outer of this.lineage(node)) if (outer !== node && isFunction(outer)) return outer;
    return undefined;
  }

  /** The declaration that a name refers to. */
  binding(node: AnyNode): Binding | undefined {
    return this.#bindings.get(node);
  }

  /** The expression or function that a name always stands for. */
  definition(node: AnyNode): AnyNode | undefined {
    const binding = this.binding(node);
    const declaration = binding && !binding.reassigned ? this.parent(binding.id) : undefined;
    if (declaration?.type === "VariableDeclarator") return declaration.init ?? undefined;
    return isFunction(declaration) && declaration.id === binding?.id ? declaration : undefined;
  }

  /** The call, if any, whose callee is `node`. */
  callOf(node: AnyNode): CallExpression | undefined {
    const parent = this.parent(node);
    return parent?.type === "CallExpression" && parent.callee === node ? parent : undefined;
  }

  /** The member expression, if any, whose object is `node`. */
  memberOf(node: AnyNode): MemberExpression | undefined {
    const parent = this.parent(node);
    return parent?.type === "MemberExpression" && parent.object === node ? parent : undefined;
  }

  /** The uses of a global. */
  uses(name: string): Identifier[] {
    return this.freeNames.get(name) ?? [];
  }

  /** The direct calls of a global. */
  calls(name: string): CallExpression[] {
    return this.uses(name).flatMap((use) => this.callOf(use) ?? []);
  }

  /** Whether `node` is one of these globals. */
  isGlobal(node: AnyNode, ...names: string[]): boolean {
    return node.type === "Identifier" && names.includes(node.name) && !this.binding(node);
  }

  /** Whether `node` is the operand of `typeof`. */
  isTested(node: AnyNode): boolean {
    const parent = this.parent(node);
    if (parent?.type === "ChainExpression") return this.isTested(parent);
    return parent?.type === "UnaryExpression" && parent.operator === "typeof";
  }
}
