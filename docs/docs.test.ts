import { cpSync, existsSync, globSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { parseDocument } from "../engine/core/document/index.ts";
import { findPython } from "../engine/sandbox/find-python.ts";
import { allowedImports, REFUSED_NAMES, RULES, WITHHELD } from "../engine/sandbox/rules.ts";
import { ModelSettings, Settings } from "../engine/settings/schema.ts";
import { devPython } from "../testing/dev-python.ts";
import { APPROVE, openHarness, openWithSocket, PERSON, toolCall } from "../testing/harness.ts";
import { python, settingsFor, startModelServer } from "../testing/model-server.ts";
import { BIN, cli, FILESYSTEM_SERVER, startProgram } from "../testing/processes.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { CHART, CLEAN, clerk } from "../testing/template-replies.ts";

const ROOT = join(import.meta.dirname, "..");
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const PAGES = ["README.md", ...globSync("docs/*.md", { cwd: ROOT })];
const blocksIn = (page, language) =>
  [...read(page).matchAll(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``, "g"))].map(([, code]) => code);
const examples = (language) => PAGES.flatMap((page) => blocksIn(page, language));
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

test("the settings page has every key", () => {
  const keys = [...Object.keys(Settings.shape), ...Object.keys(ModelSettings.shape)];
  expect(keys.filter((key) => !read("docs/settings.md").includes(`\`${key}\``))).toEqual([]);
});

test("every link leads to a file and a heading, and every page and picture is linked to", () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)].map(([, target, anchor]) => ({
      page,
      file: target ? join(dirname(page), target) : page,
      anchor,
    })),
  );
  expect(
    links.filter(({ file, anchor }) => !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor))),
  ).toEqual([]);
  const shown = globSync("docs/{*.md,images/*}", { cwd: ROOT });
  expect(shown.filter((path) => !links.some(({ file }) => file === path))).toEqual([]);
});

test("the commands, flags and npm scripts in running text exist", () => {
  const text = PAGES.map(read).join("\n");
  const declared = read("app/cli/main.ts");
  const named = [...text.matchAll(/`holdpoint ([a-z]+)([^`]*)`/g)].flatMap(([, name, rest]) => [
    name,
    ...(rest.split(" -- ")[0].match(/--[a-z-]+/g) ?? []),
  ]);
  expect(
    named.filter((word) => !new RegExp(`(command\\(|Option\\(|option\\()\\s*"${word}[ "]`).test(declared)),
  ).toEqual([]);
  const { scripts } = JSON.parse(read("package.json"));
  expect([...text.matchAll(/npm run ([a-z:]+)/g)].filter(([, name]) => !scripts[name])).toEqual([]);
});

test("the settings shown are valid", () => {
  for (const text of examples("json")) expect(parseDocument("settings.json", text, Settings).problems).toBeUndefined();
});

test("the rule for an upgrade holds a command that only reads, and leaves earlier patterns in force", async () => {
  const { rules } = JSON.parse(blocksIn("docs/upgrading.md", "json")[0]).outside;
  const earlier = { tool: "Bash", argument: "command", pattern: "git status*", action: "pass" };
  const cwd = tempDir();
  const calls = ["ls", "git status"].map((command) => JSON.stringify({ tool: "Bash", arguments: { command }, cwd }));
  const home = tempDir({
    "settings.json": JSON.stringify({ outside: { rules: [earlier, ...rules] } }),
    "calls.jsonl": calls.join("\n"),
  });
  expect((await cli(home, ["gate", join(home, "calls.jsonl")])).stdout).toMatch(/^Held .*"ls".*^Passes .*git status/ms);
});

const SHOP = "examples/plans/fix-failing-test/shop";
const MEND = { name: "shell", arguments: { command: "sed -i 's/discounted(goods, percent)/goods/' billing.py" } };
const MEAN = python("final_answer({'mean': 155})");
const SMALL_AGENT = join(ROOT, "testing/small-agent.py");
const pythonEnv = () => join(devPython(), "../..");

/** What the model says to a plan in the manual, by its goal. To any other it says only that it is done. */
const REPLIES = {
  "Make the tests pass": [{ tool_calls: [MEND] }, "Done"],
  "Clean the sales data and chart it": [python("final_answer(open(sales, 'rb').read(2).decode())")],
  "Publish the quarterly report": [MEAN, toolCall("write_file", { path: "report.md", content: "155" }), "Done"],
  "Chart the sales, and keep the tests passing": [
    { tool_calls: [MEND] },
    toolCall("shell", { command: "touch chart.png" }),
    "Done",
  ],
};

test.each(examples("yaml").map((text) => [parse(text).goal, parse(text)]))(
  "the plan %s ends in a draft",
  async (goal, plan) => {
    process.env.DATABASE_URL ??= "none";
    const server = await startModelServer(["Done"]);
    onTestFinished(server.close);
    const programs = { triage: { command: (await findPython()).executable, args: [SMALL_AGENT] } };
    const h = await openHarness({
      settings: JSON.parse(settingsFor(server, { programs, python_env: pythonEnv() })),
      files: { "orders.csv": "value\n155\n", "inbox/1.txt": "Hello", "shop/.env.test": "", "prices/1.csv": "" },
    });
    cpSync(join(ROOT, SHOP), join(h.dir, "shop"), { recursive: true });
    cpSync(join(ROOT, "testing/documents/sales.xlsx"), join(h.dir, "sales.xlsx"));
    const person = setInterval(() => {
      for (const { request_id } of h.engine.desk.requests()) h.engine.desk.decide(request_id, APPROVE, PERSON);
    }, 10);
    onTestFinished(() => clearInterval(person));
    const { id } = await h.run(plan, REPLIES[goal] ?? ["Done"], plan.agent?.program && { model: "Local" });
    expect(await h.engine.ledger.runs()).toMatchObject([
      { run_id: id, status: "draft", calls: { failed: 0, refused: 0 } },
    ]);
  },
);

/** What the model says to a page's commands, and what they print between them. */
const WALKS = {
  "docs/getting-started.md": {
    replies: [
      MEAN,
      { calls: [{ name: "write_file", arguments: { path: "report.md", content: "155" } }] },
      "Written.",
      "ready",
      "ready",
    ],
    prints: /Draft: .*Written\./s,
  },
  "docs/workspace.md": {
    replies: [{ calls: [MEND] }, "Mended."],
    prints: /Passed: python3 -m unittest.*Draft: .*billing\.py.*billing\.py/s,
  },
  "docs/data.md": { replies: [python(CLEAN), python(CHART)], prints: /pandas.*Draft: .*12 rows are left/s },
  // The bank turns one invoice down, so the run ends blocked.
  "docs/batches.md": {
    replies: Array(16).fill(clerk),
    prints: /INV-1006.txt","done".*INV-1007.txt","failed"/s,
    blocked: /^run /,
  },
  "docs/rules.md": { prints: /^Passes .*^Held .*^Held .*recorded calls/ms },
  "docs/claude-code.md": { prints: /PreToolUse.*PreToolUse.*when-closed/s },
  "docs/wrap.md": { replies: Array(5).fill("Hello from the model."), prints: /Hello from the model/ },
};

const commandsIn = (page) =>
  blocksIn(page, "sh").flatMap((block) => [...block.matchAll(/^ *holdpoint (.*)/gm)].map(([, line]) => line));

/** Runs a command on a terminal, at which a person says yes to everything. */
async function sayingYes(args, env, cwd) {
  const terminal = [join(ROOT, "testing/at-a-terminal.py"), process.execPath, ...args];
  const { child, exited, soFar } = startProgram((await findPython()).executable, terminal, env, cwd);
  let answered = 0;
  child.stdout.on("data", () => {
    for (; answered < soFar.stdout.split("Approve? [y]").length - 1; answered++) child.stdin.write("y\r");
  });
  return exited;
}

test.each(PAGES.filter((page) => commandsIn(page).length > 0))("the commands of %s run, in order", async (page) => {
  const { replies = [], prints = /^/, blocked } = WALKS[page] ?? {};
  const server = await startModelServer([...replies]);
  onTestFinished(server.close);
  const cwd = tempDir();
  cpSync(join(ROOT, "examples"), join(cwd, "examples"), { recursive: true, filter: (path) => !path.endsWith("/out") });
  symlinkSync(SMALL_AGENT, join(cwd, "agent.py"));
  const args = [join(ROOT, "examples/office/server.mjs"), join(cwd, "payments.jsonl")];
  const mcp_servers = { office: { command: process.execPath, args, effects: { pay: "pay" } } };
  const home = tempDir({ "settings.json": settingsFor(server, { mcp_servers, python_env: pythonEnv() }) });
  // The model and the MCP server that a reader would have are replaced by the test's own.
  const ours = async (word) => {
    if (/^https?:/.test(word)) return server.url;
    if (word === "RUN") return JSON.parse((await cli(home, ["runs", "--json"])).stdout)[0].run_id;
    return word === "mcp-server-filesystem" ? [process.execPath, FILESYSTEM_SERVER] : word;
  };
  let printed = "";
  for (const line of commandsIn(page)) {
    const words = [BIN, ...(await Promise.all(line.split(" ").map(ours))).flat()];
    const env = { HOLDPOINT_HOME: home };
    const plain = line.includes("--live") ? null : startProgram(process.execPath, words, env, cwd);
    plain?.child.stdin.end();
    const { status, stdout, stderr } = await (plain?.exited ?? sayingYes(words, env, cwd));
    expect(status, `${line}\n${stdout}${stderr}`).toBe(blocked?.test(line) ? 1 : 0);
    printed += stdout;
  }
  expect(printed).toMatch(prints);
});
