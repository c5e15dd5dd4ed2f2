import type { AnyNode } from "acorn";

/** Something that looks wrong at one place in a script. */
export interface Warning {
  node: AnyNode;
  message: string;
}
