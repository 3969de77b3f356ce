// An MCP server that first starts helpers which leave its process group. It writes their ids to the file that it is given.
import { execFileSync, spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { awkwardServer } from "./awkward-mcp-server.ts";

/** Longer than any test, and yet an end to one that a failed test leaves. */
const SECONDS = "120";
const ORPHAN = `const child = child_process.spawn("/bin/sleep", ["${SECONDS}"], { detached: true, stdio: "ignore", env: {} });
child.unref();
String(child.pid)`;

const pids = [
  // In a session of its own, holding the server's output open.
  spawn("/bin/sleep", [SECONDS], { detached: true, stdio: ["ignore", "inherit", "inherit"] }).pid,
  // With no parent, no environment and no descriptor of the server's.
  Number(execFileSync(process.execPath, ["-p", ORPHAN])),
];
writeFileSync(process.argv[2] ?? "", JSON.stringify(pids));
process.stdin.on("end", () => process.exit(0));
await awkwardServer().connect(new StdioServerTransport());
