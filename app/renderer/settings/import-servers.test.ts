// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are other clients' placeholders.
import { expect, test } from "vitest";
import { Settings } from "../../../engine/settings/schema.ts";
import { importServers } from "./import-servers.ts";

const foundIn = (mcpServers, existing = []) => importServers(JSON.stringify({ mcpServers }), existing).found;
const one = (entry) => foundIn({ s: entry })[0];

test.each([
  '{"mcpServers": {"s": {"command": "x"}}, "theme": "dark"}',
  '{"servers": {"s": {"type": "stdio", "command": "x"},}} // a comment',
  '{"mcp": {"servers": {"s": {"command": "x"}}}}',
  '"mcpServers": {"s": {"command": "x"}}',
  '"s": {"command": "x"},',
])("%s is read", (text) => {
  expect(importServers(text, [])).toMatchObject({ found: [{ name: "s", server: { command: "x" }, notes: [] }] });
});

test.each(["{", "[]", "{}", '{"mcpServers": {}}', "[".repeat(200_000)])("bad input %# is said to be so", (text) => {
  expect(importServers(text, [])).toHaveProperty("fault");
});

test("what is imported can be saved, replaces nothing, and brings no approvals", () => {
  const args = ["-y", "@modelcontextprotocol/server-filesystem@2026.8.31", "${workspaceFolder}", "--port", 80];
  const env = { LOG_LEVEL: "info", MAX_TOKENS: 500, KEY_FILE: "/etc/a.pem", API_KEY: "${env:API_KEY}" };
  const web = { type: "http", url: "https://example.com/mcp", headers: { Authorization: "Bearer ${WEB_TOKEN}" } };
  const found = foundIn(
    { files: { command: "npx", args, env, cwd: "~/a", autoApprove: ["write_file"] }, "@a/b.c": web, "1": web },
    ["files"],
  );
  const saved = Settings.parse({
    mcp_servers: Object.fromEntries(found.map(({ name, server }) => [name, server])),
  }).mcp_servers;
  expect(Object.keys(saved)).toEqual(["server1", "files-2", "a-b-c"]);
  expect(saved["a-b-c"]).toMatchObject({ bearer_token_env: "WEB_TOKEN", local_files: false });
  expect(saved["files-2"]).toEqual({
    command: "npx",
    args: ["-y", args[1], "${workspace}", "--port", "80"],
    cwd: "~/a",
    env: { LOG_LEVEL: "info", MAX_TOKENS: "500", KEY_FILE: "/etc/a.pem" },
    pass_env: ["API_KEY"],
    bearer_token_env: null,
    timeout_s: 60,
    effects: {},
  });
});

test.each([
  ["GITHUB_PERSONAL_ACCESS_TOKEN", "hush"],
  ["PGPASSWORD", "hush"],
  ["apiKey", "hush"],
  ["DATABASE_URL", "postgres://me:hush@db/shop"],
  ["CONNECTION", "Server=db;Pwd=hush"],
  ["HEADERS", '{"Authorization": "hush"}'],
  ["OPENAI", "sk-hush-hush-hush"],
  ["ACCOUNT", "hush4f9a8b7c6d5e4f3a"],
])("the variable %s is kept as a secret, outside settings", (name, value) => {
  const found = one({ command: "x", env: { [name]: value } });
  expect(found).toMatchObject({ server: { secret_env: [name] }, secrets: { variables: { [name]: value } } });
  expect(JSON.stringify([found.server, found.notes])).not.toContain("hush");
});

test("an Authorization header is kept as a secret, and other headers are dropped", () => {
  const found = one({
    serverUrl: "https://example.com/mcp",
    headers: { authorization: "Bearer hush", "X-Key": "hush" },
  });
  expect(found).toMatchObject({ secrets: { token: "Bearer hush" }, notes: [expect.stringContaining("X-Key")] });
  expect(JSON.stringify([found.server, found.notes])).not.toContain("hush");
});

test.each([
  [{ command: "x", args: ["--api-key", "hush"] }, "secret"],
  [{ command: "x", args: ["--token=hush"] }, "secret"],
  [{ command: "sh", args: ["-c", "x --password hush"] }, "secret"],
  [{ command: "docker", args: ["run", "-e", "API_KEY=hush"] }, "secret"],
  [{ command: "x", args: ["postgres://me:hush@db/shop"] }, "secret"],
  [{ url: "https://example.com/mcp?apiKey=hush" }, "secret"],
  [{ url: "https://example.com/s/hush4f9a8b7c6d5e4f3a/mcp" }, "secret"],
  [{ command: "x", args: ["${input:folder}"] }, "placeholder"],
  [{ type: "sse", url: "https://example.com/events" }, "SSE"],
  [{ command: "x", disabled: true }, "turned off"],
  [{ command: "x", args: "a b" }, "args"],
  [null, "entry"],
])("%j is left out", (entry, why) => {
  expect(one(entry)).toEqual({ name: "s", server: null, notes: [expect.stringContaining(why)] });
  expect(one(entry).notes[0]).not.toContain("hush");
});

test("a variable that is only named on the command line is no secret", () => {
  const args = ["run", "-i", "--rm", "-e", "GITHUB_PERSONAL_ACCESS_TOKEN", "ghcr.io/github/github-mcp-server:latest"];
  expect(one({ command: "docker", args }).server).toMatchObject({ args });
});
