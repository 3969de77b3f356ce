import { expect, test } from "vitest";
import { openShop } from "../../testing/shop.ts";
import { raw, shell } from "../../testing/ways-in.ts";

// Sixty calls of an ordinary hour with Claude Code. Only those that change something, or run the project's code, ask.

const lines = (...commands) => commands.map(shell);

const reading = (at) => [
  ...["README.md", "src/cart.ts", "src/tokens.ts", ".env.example", "package.json", "docs/guide.md"].map((path) =>
    raw("Read", { file_path: at(path) }),
  ),
  raw("Read", { file_path: at("node_modules/pkg/credentials.json"), offset: 1, limit: 40 }),
  raw("Grep", { pattern: "discount", path: at("src"), output_mode: "content" }),
  raw("Grep", { pattern: "password", glob: "*.{ts,tsx}" }),
  raw("Grep", { pattern: "process.env" }),
  raw("Glob", { pattern: "**/*.test.ts" }),
  raw("Glob", { pattern: "*.md", path: at("docs") }),
  raw("LSP", { operation: "goToDefinition", filePath: at("src/cart.ts"), line: 1, character: 1 }),
  raw("TodoWrite", { todos: [{ content: "Mend the discount", status: "in_progress" }] }),
  raw("TaskCreate", { subject: "Add a test", description: "For src/cart.ts" }),
  raw("TaskUpdate", { taskId: "1", status: "completed" }),
  raw("Agent", { subagent_type: "Explore", description: "Find callers", prompt: "Who calls total()?" }),
  raw("AskUserQuestion", { questions: [{ question: "Round up or down?" }] }),
  raw("ToolSearch", { query: "notebook" }),
  raw("TaskOutput", { task_id: "b1" }),
  ...lines("ls", "ls -la src", "pwd", "cat package.json", "head -n 40 src/cart.ts", "tail -20 notes.txt"),
  ...lines("wc -l src/*.ts", "sed -n '1,80p' src/cart.ts", "which node", "diff notes.txt docs/guide.md"),
  ...lines("git status", "git diff", "git diff --stat HEAD~1", "git log --oneline -10", "git show HEAD:src/cart.ts"),
  ...lines("git branch --show-current", "git blame src/cart.ts", "git status --short && git diff | head -100"),
  ...lines("grep -rn 'token' src | head", "rg -n discount src", "find . -name '*.ts' -not -path './node_modules/*'"),
  ...lines("cd src && ls", "ls docs 2>/dev/null || echo none", "cat package.json | jq .scripts"),
];

const editing = (at) => [
  ...["src/cart.ts", "src/tokens.ts", "docs/guide.md", ".env.example"].map((path) =>
    raw("Edit", { file_path: at(path), old_string: "old", new_string: "new" }),
  ),
  raw("Write", { file_path: at("src/cart.test.ts"), content: "test\n" }),
  raw("NotebookEdit", { notebook_path: at("sales.ipynb"), new_source: "tokens = load('secrets')" }),
];
const testing = lines("npm test", "npm test -- cart 2>&1 | tail -30", "cd src && npm test");
const others = [
  ...lines("npm install left-pad", "git add -A && git commit -m 'Mend the discount'", "git push", "rm notes.txt"),
  ...lines("sed -i 's/old/new/' src/cart.ts", "find . -name '*.orig' -delete"),
  raw("WebFetch", { url: "https://example.com/docs", prompt: "How is it rounded?" }),
];

test.each(["hook", "holdpoint gate"])(
  "16 of 60 ordinary coding calls ask, and 7 after two offers, through %s",
  async (way) => {
    const shop = await openShop();
    const table = (routine) => [
      ...reading(shop.at).map((call) => [call, "run"]),
      ...[...editing(shop.at), ...testing].map((call) => [call, routine]),
      ...others.map((call) => [call, "hold EFFECT"]),
    ];
    const asking = (rows) => rows.filter(([, expected]) => expected !== "run").length;
    expect([table("run").length, asking(table("hold")), asking(table("run"))]).toEqual([60, 16, 7]);
    expect(await shop.surprises(way, table("hold EFFECT"))).toEqual([]);

    const firstCards = await shop.judge("hook", [editing(shop.at)[0], testing[0]]);
    shop.save({ rules: firstCards.flatMap(({ card }) => card.proposals[0].rules) });
    expect(await shop.surprises(way, table("run"))).toEqual([]);
  },
);
