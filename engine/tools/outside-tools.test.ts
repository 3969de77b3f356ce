import { expect, test } from "vitest";
import { Settings } from "../settings/schema.ts";
import { profileOfOutside } from "./outside-tools.ts";

test.each([
  { source: "hook", tool: "mcp__repo__get" },
  { source: "proxy", tool: "get", server: "repo" },
])("local_files holds behind the $source too", (call) => {
  const args = { path: "README.md" };
  const pathsWith = (local_files) => {
    const repo = { command: "repo-server", local_files, effects: { get: "read" } };
    return profileOfOutside({ ...call, arguments: args }, Settings.parse({ mcp_servers: { repo } })).paths(args);
  };
  expect([pathsWith(undefined), pathsWith(false)]).toMatchObject([[args], []]);
});
