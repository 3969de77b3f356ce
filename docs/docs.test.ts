import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseDocument } from "../engine/core/document/index.ts";
import { buildPlanTree } from "../engine/goal/index.ts";
import { parsePlan } from "../engine/plan/load.ts";
import { allowedImports, REFUSED_NAMES, RULES, WITHHELD } from "../engine/sandbox/rules.ts";
import { Settings } from "../engine/settings/schema.ts";
import { openWithSocket } from "../testing/harness.ts";
import { settingsFor, startModelServer } from "../testing/model-server.ts";
import { BIN, FILESYSTEM_SERVER, startProgram } from "../testing/processes.ts";
import { tempDir } from "../testing/temp-dir.ts";

const ROOT = join(import.meta.dirname, "..");
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const PAGES = ["README.md", ...globSync("docs/*.md", { cwd: ROOT })];
const examples = (language) =>
  PAGES.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``, "g"))].map(([, code]) => code),
  );
const codesIn = (text) => [...new Set(text.match(/G6_E_[A-Z_]*[A-Z]\b/g))].sort();

test("the list of codes is exactly those in the source", () => {
  const sources = globSync("{engine,app}/**/*.{ts,tsx}", { cwd: ROOT }).filter((path) => !path.includes(".test."));
  expect(codesIn(read("docs/codes.md"))).toEqual(codesIn(sources.map(read).join("\n")));
});

test("the sandbox page has every rule, import and withheld name", () => {
  const withheld = Object.entries(WITHHELD).flatMap(([module, names]) => names.map((name) => `${module}.${name}`));
  const wanted = [
    ...[...allowedImports("extended"), ...REFUSED_NAMES, ...withheld].map((name) => `\`${name}\``),
    ...Object.values(RULES).map(({ why }) => why),
  ];
  expect(wanted.filter((text) => !read("docs/sandbox.md").includes(text))).toEqual([]);
});

test("every link leads to a file", () => {
  const links = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!http|#)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
  );
  expect(links.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test("the plans and settings shown are valid", () => {
  expect(examples("yaml").map((text) => buildPlanTree(parsePlan(text).value.spec).warning_card.code)).toContain(
    "G6_E_GOAL_PLAN_DECLARED",
  );
  for (const text of examples("json")) expect(parseDocument("settings.json", text, Settings).problems).toBeUndefined();
});

test.each(examples("js"))("program %# runs", async (code) => {
  const { home } = await openWithSocket();
  const { exited } = startProgram(
    process.execPath,
    ["--input-type=module", "-e", code],
    { HOLDPOINT_HOME: home },
    ROOT,
  );
  expect(await exited).toMatchObject({ status: 0, stderr: "", stdout: expect.stringMatching(/\S/) });
});

const COMMANDS = examples("sh").flatMap((block) => block.split("\n").filter((line) => line.startsWith("holdpoint ")));

test.each(COMMANDS)("%s runs", async (line) => {
  const server = await startModelServer(["```python\nfinal_answer({'mean': 1})\n```"]);
  onTestFinished(() => server.close());
  // The model, the agent and the MCP server that a reader would have are replaced by the test's own.
  const words = line
    .split(" ")
    .slice(1)
    .flatMap((word) =>
      word.startsWith("http:")
        ? server.url
        : word === "agent.py"
          ? "testing/small-agent.py"
          : word === "mcp-server-filesystem"
            ? [process.execPath, FILESYSTEM_SERVER]
            : word,
    );
  const home = tempDir(line.includes(" wrap ") ? { "settings.json": settingsFor(server) } : {});
  const { child, exited } = startProgram(process.execPath, [BIN, ...words], { HOLDPOINT_HOME: home }, ROOT);
  child.stdin.end();
  expect(await exited).toMatchObject(
    line.includes("--live") ? { stderr: expect.stringContaining("G6_E_GOAL_APPROVAL_REQUIRED") } : { status: 0 },
  );
});
