import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type LaunchedApp, launchApp, ROOT } from "./launch-app.ts";
import { python, settingsFor, startModelServer } from "./model-server.ts";
import { INVOICES, OFFICE_PLAN, office } from "./office.ts";
import { tempDir } from "./temp-dir.ts";
import { tourJobs } from "./tour-jobs.ts";
import { tourRules } from "./tour-rules.ts";

const REPORT = "# Third quarter\n\nSix orders came in, worth 155.00 on average.\n";

const RULES = [
  { name: "Tests", command: "npm test", action: "pass" },
  { name: "Ask before a push", command: "git push", action: "hold" },
  { name: "No mail to the press", tool: "office.send", when: 'args.to.endsWith("@news.example")', action: "refuse" },
];
const PLAN_RULES = `rules:
  - { name: Tell the bookkeeper, tool: office.send, when: 'args.to == "books@example.com"', action: pass }
`;

/** `folders` are the tour's own: the data folder, and the one with its plans and repositories. */
type Visit = (name: string, app: LaunchedApp, folders: { home: string; work: string }) => Promise<void>;

/**
 * Takes the real app through every screen, empty, busy and failing, and calls `visit` at each stop.
 * `withJobs` adds whole jobs, which are slow, and which other tests cover.
 */
export async function tour(visit: Visit, { withJobs = false } = {}): Promise<string[]> {
  const model = await startModelServer([
    { calls: INVOICES },
    "The invoices are paid.",
    `The orders are CSV text.\n${python('import csv\nvalues = [float(row["value"]) for row in csv.DictReader(orders.splitlines())]\nfinal_answer({"mean": sum(values) / len(values)})')}`,
    {
      calls: [{ name: "write_file", arguments: { path: "report.md", content: REPORT } }],
      usage: { input: 165_000, output: 60 },
    },
    `Counting.\n${python('print("searching")\nwhile True:\n    pass')}`,
  ]);
  const home = tempDir();
  const work = tempDir({
    "quarterly-report/out/report.md": "# Third quarter\n\nTo be written.\n",
    "invoices.yaml": OFFICE_PLAN + PLAN_RULES,
    "shop/.git/HEAD": "",
    "shop/billing.py": "def total(order):\n    return order.sum * discount * discount\n",
    "broken.yaml": "goal: Tidy up\nsubtask:\n  - goal: Sort\nbreakpoints: [{ name: ok, active: no }]\n",
  });
  cpSync(join(ROOT, "examples/plans/quarterly-report"), join(work, "quarterly-report"), { recursive: true });
  const app = await launchApp(home);
  const { page } = app;
  if (withJobs) page.setDefaultTimeout(90_000);
  const click = (name: string | RegExp): Promise<void> => page.getByRole("button", { name, exact: true }).click();
  const stop = async (name: string, sign: string | RegExp): Promise<void> => {
    await page.getByText(sign).first().waitFor();
    await visit(name, app, { home, work });
  };
  const open = async (file: string): Promise<void> => {
    await app.electron.evaluate(
      ({ dialog }, path) => {
        dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [path] });
      },
      join(work, file),
    );
    await app.menu("open_plan");
    await page.getByRole("heading", { name: file }).waitFor();
  };
  try {
    await stop("welcome", "See it work in a minute");
    for (const [screen, sign] of Object.entries({
      Approvals: "Nothing needs you",
      Refusals: "No code has been refused",
      Rules: "No rules yet",
      Reports: "No model calls here",
      Plans: "Tidy the meeting notes",
    })) {
      await click(screen);
      await stop(`${screen.toLowerCase()}-empty`, sign);
    }
    await click("Run the guided example");
    await stop("breakpoint", "If you approve");
    await page.getByRole("log").getByText("Refused", { exact: true }).click();
    await page.locator(".marked-span").first().waitFor();
    await stop("refused-step", "None of this code ran");
    await page.getByRole("treeitem").last().click();
    await stop("node", "What is left");
    await click("Clear the selection");
    await click("Approve");
    await page.getByText("Draft ready", { exact: true }).first().waitFor();
    await click("Timeline");
    await stop("draft", "This week had");
    await click("Timeline");
    await click("Refusals");
    await page.locator(".marked-span").first().waitFor();
    await stop("refusals", "What it tried next");

    writeFileSync(
      join(home, "settings.json"),
      settingsFor(model, { mcp_servers: office("INV-9").mcp_servers, rules: RULES }),
    );
    await click("Settings");
    await stop("settings", "Code is confined");
    await page.getByLabel("Only one pay for each").scrollIntoViewIfNeeded();
    await stop("settings-servers", "Only one pay for each");
    await open("invoices.yaml");
    const guide = { app, home, shop: join(work, "shop"), click, stop };
    await tourRules(guide);
    if (withJobs) await tourJobs({ ...guide, model, work, open });
    await open("broken.yaml");
    await stop("plan-errors", "did you mean subtasks?");
    await open("quarterly-report/plan.yaml");
    await stop("plan", "Expect 1 approval");
    await click("Start run");
    await click("Approve");
    await stop("held-write", "would be overwritten");
    await click(/^Approvals/);
    await stop("approvals", "asks for write_file");
    await app.menu("command_palette");
    await stop("palette", "Verify the ledger");
    await app.menu("quick_task");
    await page.getByLabel("Task", { exact: true }).fill("Find the largest prime");
    await stop("quick-task", /^Agent$/);
    await click("Start run");
    await page.getByRole("log").getByText("searching").waitFor();
    await click("Kill switch");
    await stop("stopped", "was seen to exit");
    return app.errors;
  } finally {
    await app.quit();
    await model.close();
  }
}
