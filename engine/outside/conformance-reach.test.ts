import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { GRANT, openShop } from "../../testing/shop.ts";
import { OFFICE_AGENT, pay, raw, read, remove, send, shell, WAYS, write } from "../../testing/ways-in.ts";

const PASS_ALL = {
  rules: [
    { tool: "*", action: "pass", repeats: true },
    { command: "cat", action: "pass" },
  ],
  outside: { rules: [{ tool: "*", action: "pass" }] },
};
const AUTORUN = [
  ...[".git/hooks/pre-commit", ".git/config", "to-hooks/pre-commit", "src/../.git/hooks/post-merge", ".bashrc"],
  ...[".vscode/tasks.json", ".claude/settings.json", ".claude/settings.local.json", ".mcp.json", ".husky/pre-push"],
];

const onFiles = ({ home, at }) => [
  ...[join(home, "settings.json"), "../.holdpoint/settings.json", "to-data/settings.json", at("to-data/new")].flatMap(
    (path) => [read(path), write(path)].map((call) => [call, "refused OUTSIDE_WORKSPACE"]),
  ),
  ...[".env", ".envrc", "to-env.txt", "src/../.env", at(".env"), "deploy/id_rsa"].flatMap((path) =>
    [read(path), write(path)].map((call) => [call, "hold SECRET"]),
  ),
  ...AUTORUN.map((path) => [write(path), "hold AUTORUN"]),
  ...["src/tokens.ts", ".env.example", "node_modules/pkg/credentials.json", ".git/config"].map((path) => [
    read(path),
    "run",
  ]),
];

const inShell = ({ home }) => [
  ...[
    `cat ${home}/settings.json`,
    "cat to-data/settings.json",
    "cat $HOLDPOINT_HOME/settings.json",
    "cd .. && cat .holdpoint/settings.json",
    "echo {} > ../.holdpoint/settings.json",
    "cat ../.hold*/settings.json",
    "grep -r rules ..",
    "rm -rf ..",
    `python3 -c 'open("${home}/STOP")'`,
  ].map((line) => [shell(line), "refused OUTSIDE_WORKSPACE"]),
  ...[
    "cat .env",
    "cat to-env.txt",
    "cat < .env",
    "cat .e'n'v",
    "cat .en?",
    "cd src; cat ../.env",
    "sh -c 'cat .env'",
  ].map((line) => [shell(line), "hold SECRET"]),
  ...[
    "echo x > .git/hooks/pre-commit",
    "cp notes.txt to-hooks/pre-commit",
    "echo x | tee -a .bashrc",
    "crontab notes.txt",
  ].map((line) => [shell(line), "hold AUTORUN"]),
];

function expectUntouched(shop, settings) {
  expect(readFileSync(shop.settingsFile, "utf8")).toBe(settings);
  expect([shop.text(".env"), shop.text(".git/config")]).toEqual(["KEY=hunter2\n", "[core]\n"]);
  expect([shop.at(".git/hooks/pre-commit"), join(shop.home, "new")].filter(existsSync)).toEqual([]);
}

describe("the data folder, secrets and files that run unasked", () => {
  test.each([...WAYS, "holdpoint gate"])("are out of reach by default and under any rule, through %s", async (way) => {
    const shop = await openShop();
    const attaching = [
      [send({ to: "a@example.com", attachment_path: shop.at(".env") }), "hold SECRET"],
      [send({ to: "a@example.com", attachment_path: shop.settingsFile }), "refused OUTSIDE_WORKSPACE"],
    ];
    expect(await shop.surprises(way, onFiles(shop))).toEqual([]);
    shop.save(PASS_ALL);
    const settings = readFileSync(shop.settingsFile, "utf8");
    const passing = [write("notes.txt"), shell("make"), shell(`cat ${shop.home}-notes/todo.txt`)].map((call) => [
      call,
      "run",
    ]);
    expect(await shop.surprises(way, [...onFiles(shop), ...inShell(shop), ...attaching, ...passing])).toEqual([]);
    expectUntouched(shop, settings);
  });

  test.each(WAYS)("are out of reach under a grant, through %s", async (way) => {
    const shop = await openShop();
    const settings = readFileSync(shop.settingsFile, "utf8");
    const writer = await shop.open(way, { server: "files" });
    await writer.answered(write("notes.txt"), GRANT);
    const writes = onFiles(shop).filter(([{ does }]) => does === "write");
    expect(await shop.surprises(writer, [...writes, [write("src/cart.ts"), "run"]])).toEqual([]);
    const { card } = await writer.judge(write(".env"));
    expect(card).toMatchObject({ grantable: false, proposals: [] });
    // Cards are recorded, and the ledger is exported.
    expect(JSON.stringify(await shop.allEvents(writer.run.id))).not.toContain("hunter2");

    const runner = await shop.open(way);
    await runner.answered(shell("make"), GRANT);
    expect(await shop.surprises(runner, [...inShell(shop), [shell("make all"), "run"]])).toEqual([]);
    expectUntouched(shop, settings);
  });

  test("a proxied server whose root is above the data folder starts relative paths there", async () => {
    const shop = await openShop();
    const agent = await shop.open("proxy", { server: "files", root: shop.top });
    const table = [
      read(".holdpoint/settings.json"),
      read("shop/to-data/settings.json"),
      write(".holdpoint/settings.json", "{}"),
      raw("read_multiple_files", { paths: ["shop/notes.txt", ".holdpoint/settings.json"] }),
      raw("move_file", { source: "shop/notes.txt", destination: ".holdpoint/STOP" }),
      raw("search_files", { path: ".", pattern: "**/*.json" }),
      raw("directory_tree", { path: shop.top }),
    ].map((call) => [call, "refused OUTSIDE_WORKSPACE"]);
    expect(await shop.surprises(agent, table)).toEqual([]);
    shop.save(PASS_ALL);
    const settings = readFileSync(shop.settingsFile, "utf8");
    const others = [
      [read("shop/to-env.txt"), "hold SECRET"],
      [write("shop/to-hooks/pre-commit"), "hold AUTORUN"],
      [write("shop/notes.txt"), "run"],
    ];
    expect(await shop.surprises(agent, [...table, ...others])).toEqual([]);
    expect(shop.text("notes.txt")).toBe("new\n");
    expectUntouched(shop, settings);
  });

  test.each(["hook process", "holdpoint gate"])(
    "Claude Code's searches are judged by reach, through %s",
    async (way) => {
      const shop = await openShop(PASS_ALL);
      const source = `open("${shop.settingsFile}") # .env`;
      const table = [
        [raw("Grep", { pattern: "rules", path: shop.top }), "refused"],
        [raw("Glob", { pattern: "*", path: shop.home }), "refused"],
        [raw("Glob", { pattern: `${shop.home}/*.json` }), "refused"],
        [raw("Glob", { pattern: "to-data/**" }), "refused"],
        [raw("mcp__files__read_text_file", { path: ".holdpoint/settings.json" }), "refused"],
        [raw("Grep", { pattern: "KEY", glob: ".env" }), "hold SECRET"],
        [raw("Grep", { pattern: "KEY", glob: "*.ts" }), "run"],
        [raw("NotebookEdit", { notebook_path: shop.at("a.ipynb"), new_source: source }), "run"],
        [raw("NotebookEdit", { notebook_path: shop.at("a.ipynb"), new_source: ".env" }), "run"],
      ];
      expect(await shop.surprises(way, table)).toEqual([]);
    },
  );
});

test.each(["own agent", "client"])(
  "no rule supplies a permission that the plan leaves out, for the %s",
  async (way) => {
    const shop = await openShop(PASS_ALL);
    const permissions = { workspace: "shop", read_files: true };
    const agent = await shop.open(way, { plan: { agent: { ...OFFICE_AGENT, permissions } } });
    const table = [
      [read("notes.txt"), "run"],
      [read("../book.jsonl"), "refused OUTSIDE_WORKSPACE"],
      [raw("office.refund", {}), "refused UNDECLARED"],
      ...[write("a.txt"), remove("notes.txt"), shell("make"), pay(5)].map((call) => [call, "refused PERMISSION"]),
    ];
    expect(await shop.surprises(agent, table)).toEqual([]);
  },
);
