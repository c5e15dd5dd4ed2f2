import { invalidInput } from "../base/errors.ts";
import { PRODUCT } from "../base/product.ts";
import { findRun } from "../journal/locate.ts";

/** The directory of the run that an operand names. */
export function runNamed(id: string): string {
  const directory = findRun(id);
  if (!directory) throw invalidInput(`There is no run ${JSON.stringify(id)}. ${PRODUCT} jobs --all lists run ids.`);
  return directory;
}
