#!/usr/bin/env node
import process from "node:process";
import { PRODUCT, VERSION } from "./src/base/product.ts";

const argv = process.argv.slice(2);
if (argv[0] === "--version") process.stdout.write(`${PRODUCT} ${VERSION}\n`);
