#!/usr/bin/env node
import { existsSync } from "node:fs";

const built = (file) => new URL(`../dist/${file}.js`, import.meta.url);
const words = process.argv.slice(2);

if (!existsSync(built("app/cli/main"))) {
  console.error("Holdpoint is not built yet. Run: npm ci");
  process.exit(2);
} else if (words[0] === "hook" && !words.includes("--help") && !words.includes("-h")) {
  // Runs before each of an agent's tool calls, so it skips the hand-over and every library.
  const { hook } = await import(built("app/cli/hook")).catch((error) => {
    console.error(String(error));
    process.exit(2);
  });
  await hook(words.slice(1));
} else {
  const { handOver } = await import(built("app/cli/hand-over"));
  if (!handOver()) await import(built("app/cli/main"));
}
