// Fails on any import that breaks the layout. It checks this project, or the folder given as its argument.
import { join } from "node:path";
import { violations } from "./layers/violations.ts";

const found = violations(process.argv[2] ?? join(import.meta.dirname, ".."));
for (const { path, line, message } of found) console.error(`${path}:${line}: ${message}`);
if (found.length > 0) {
  console.error("\nThe layout is in scripts/layers/layout.ts.");
  process.exitCode = 1;
}
