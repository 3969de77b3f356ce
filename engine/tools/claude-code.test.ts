import { homedir } from "node:os";
import { expect, test } from "vitest";
import { looksSecret } from "../workspace/secrets.ts";
import { describeClaudeCodeCall as describeCall } from "./claude-code.ts";

const reach = (tool: string, args: unknown): string[] | undefined =>
  describeCall(tool, args)?.paths.map(({ path, use, deep }) => `${use} ${path}${deep ? " deep" : ""}`);

test.each([
  ["read", "Read Glob Grep LS LSP NotebookRead SendUserFile"],
  ["none", "Agent Task AskUserQuestion TaskCreate TodoWrite CronList ToolSearch BashOutput KillShell ExitPlanMode"],
  ["write", "Write Edit MultiEdit NotebookEdit"],
  ["shell", "Bash Monitor PowerShell"],
  ["network", "WebFetch WebSearch"],
  [null, "Skill Artifact Workflow EnterWorktree"],
  [undefined, "mcp__x__y constructor TaskUnheardOf"],
])("the effect is %s for %s, whatever the arguments", (effect, tools) => {
  const keys = ["path", "file_path", "files", "glob", "pattern", "command", "edits", "content"];
  const odd = [null, 1, [null], { toString: 1 }];
  for (const tool of tools.split(" ")) {
    for (const args of [...odd, ...odd.map((value) => Object.fromEntries(keys.map((key) => [key, value])))])
      expect(describeCall(tool, args)?.effect).toBe(effect);
  }
});

test("only a Bash line is offered for parsing", () => {
  const shell = ["Bash", "Monitor", "PowerShell"].map((tool) => describeCall(tool, { command: "ls" })?.shell);
  expect(shell).toEqual([true, true, false]);
  expect(describeCall("Monitor", { ws: {} })).toMatchObject({ effect: "network", shell: false });
});

test.each([
  ["Read", { file_path: "/p/a" }, ["read /p/a"]],
  ["LSP", { filePath: "a.ts" }, ["read a.ts"]],
  ["SendUserFile", { files: ["a", 1, "b"] }, ["read a", "read b"]],
  ["ReadMcpResourceTool", { uri: "file:///p/a" }, ["read /p/a"]],
  ["NotebookEdit", { notebook_path: "a.ipynb", new_source: "token" }, ["change a.ipynb"]],
  ["Bash", { command: "cat a.txt" }, []],
  ["Grep", { glob: "*.ts" }, ["read . deep"]],
  ["Grep", { path: "src", glob: ".en?" }, ["read src deep", "read src/.env"]],
  ["Grep", { glob: "**/*.{ts,pem}" }, ["read . deep", "read *.pem"]],
  ["Glob", { pattern: "src/**/*.{ts,js}", path: "/p" }, ["read /p/src deep"]],
  ["Glob", { pattern: "*.ts" }, ["read ."]],
  ["Glob", { pattern: "*/a.ts" }, ["read . deep"]],
  ["Glob", { pattern: "/data/**", path: "src" }, ["read /data deep"]],
  ["Glob", { pattern: "/**" }, ["read / deep"]],
  ["Glob", { pattern: "~/x/*" }, [`read ${homedir()}/x`]],
  ["Glob", { pattern: "../x/**", path: "link" }, ["read link/../x deep"]],
  ["Glob", { pattern: "**/../../*" }, ["read ../.. deep"]],
  ["Glob", { pattern: "{/data,src}/*" }, ["read /data", "read src"]],
  ["Glob", { pattern: "{a,b}".repeat(30) }, ["read / deep"]],
  ["PowerShell", { command: "gc -Path:.env; gc 'my dir\\a'" }, ["unknown .env", "unknown my dir/a"]],
  ["PowerShell", { command: "rm -Recurse $HOME\\x" }, [`unknown ${homedir()}/x deep`]],
])("%s with %j reaches %j", (tool, args, paths) => {
  expect(reach(tool, args)).toEqual(paths);
});

test.each([".env*", "*.pem", "*.{ts,env}", "id_*", "{a,b}".repeat(30)])("Grep over %s names a secret", (glob) => {
  expect(describeCall("Grep", { path: "src", glob })?.paths.some(({ path }) => looksSecret(path))).toBe(true);
});

const edit = (old_string: unknown, new_string: string, replace_all = false) => ({
  old_string,
  new_string,
  replace_all,
});

test.each([
  ["Write", { content: "new" }, "old", "new"],
  ["Edit", edit("a", "$&$1"), "a a", "$&$1 a"],
  ["Edit", edit("aa", "b", true), "aaaaa", "bba"],
  ["Edit", edit("aab", "x"), "aaab", "ax"],
  ["Edit", edit("a\nb", "x\ny"), "a\r\nb\r\n", "x\r\ny\r\n"],
  ["Edit", edit("a", "x\ny"), "a\r\nb\r\n", "x\r\ny\r\nb\r\n"],
  ["Edit", edit("a\nb", "x"), "a\r\nb\nc", "x\nc"],
  ["Edit", edit("", "new"), "", "new"],
  ["MultiEdit", { edits: [edit("a", "b"), edit("bb", "c")] }, "ab", "c"],
])("%s with %j changes %j", (tool, args, before, after) => {
  expect(describeCall(tool, args)?.change?.(before)).toBe(after);
});

test.each([
  ["not found", edit("x", "y")],
  ["must be text", edit(1, "y")],
  ["is empty", edit("", "y")],
  ["too large", edit("a", "b".repeat(1e6), true)],
])("an edit that cannot be previewed says why: %s", (why, args) => {
  expect(() => describeCall("Edit", args)?.change?.("a".repeat(1000))).toThrow(why);
});
