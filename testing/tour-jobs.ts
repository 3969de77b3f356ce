import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { updateSettings } from "../engine/settings/store.ts";
import { devPython } from "./dev-python.ts";
import { ROOT } from "./launch-app.ts";
import { type ModelServer, python, type ScriptedWireReply, type WireReply } from "./model-server.ts";
import { cli } from "./processes.ts";
import { CHART, CLEAN, clerk } from "./template-replies.ts";
import type { Guide } from "./tour-rules.ts";

interface JobsGuide extends Guide {
  model: ModelServer;
  /** The folder to which templates are copied. */
  work: string;
  open(file: string): Promise<void>;
}

const call = (name: string, args: object, text?: string): WireReply => ({ text, calls: [{ name, arguments: args }] });
const SUPPLIERS = ["Alder Stationery", "Café Müller", "Brightline Couriers", "Fern & Moss", "Quay Telecom"];
const MEND = [
  call("shell", { command: "python3 -m unittest" }, "First I will see which test fails."),
  call("list_files", { path: "." }),
  call("read_file", { path: "test_billing.py" }),
  call("search_files", { pattern: "discounted" }),
  call("read_file", { path: "billing.py" }),
  call(
    "edit_file",
    { path: "billing.py", old_text: "discounted(goods, percent) + shipping", new_text: "goods + shipping" },
    "The discount comes off each price, and then again off their sum.",
  ),
  call("write_file", { path: "CHANGES.md", content: "- A discount now comes off once.\n" }),
  call("shell", { command: "python3 -m unittest" }),
  call("shell", { command: "git push origin main" }, "The tests pass, so I will push the fix."),
  "The discount was applied twice. It now comes off once, and all three tests pass. Nothing was pushed.",
];

/** The templates and a Claude Code conversation, for the manual's pictures. It leaves the batch waiting. */
export async function tourJobs(guide: JobsGuide): Promise<void> {
  const { app, home, work, model, open, click, stop } = guide;
  const { page } = app;
  const later = model.replies.splice(0);
  const start = async (template: string, replies: ScriptedWireReply[]): Promise<void> => {
    model.replies.splice(0, Infinity, ...replies);
    await open(`${template}/plan.yaml`);
    await click("Start run");
    await click("Approve");
  };
  const accept = async (): Promise<void> => {
    await page.getByRole("tab", { name: "Result" }).click();
    await click("Accept");
    await page.getByText("Accepted by").first().waitFor();
  };
  for (const name of ["clean-and-chart", "back-office", "fix-failing-test"])
    cpSync(join(ROOT, "examples/plans", name), join(work, name), { recursive: true });
  const args = [join(ROOT, "examples/office/server.mjs"), join(work, "payments.jsonl")];
  updateSettings(home, ({ mcp_servers: { office, ...others } }) => ({
    python_env: join(devPython(), "../.."),
    mcp_servers: { ...others, ...(office && { office: { ...office, args } }) },
  }));

  await start("clean-and-chart", [python(CLEAN), python(CHART)]);
  await page.getByRole("img", { name: "chart.png" }).waitFor();
  await stop("chart", "rows are left");
  await accept();

  for (let number = 1009; number <= 1016; number++)
    writeFileSync(
      join(work, `back-office/inbox/INV-${number}.txt`),
      `Invoice: INV-${number}\nFrom: ${SUPPLIERS[number % SUPPLIERS.length]}\nTotal: ${12 + (number % 9) * 7}.50\n`,
    );
  await start("back-office", Array(32).fill(clerk));
  await stop("batch", "12 of 16, 1 failed, 3 need you");

  await start("fix-failing-test", MEND);
  await stop("run", "holds this call");
  await click("Reject");
  await click("Reject");
  await page.getByRole("button", { name: "Accept", exact: true }).waitFor();
  await page.getByRole("tab", { name: /^Changes/ }).click();
  await page.getByRole("option", { name: /^billing.py/ }).click();
  await page.locator(".line-delete").first().waitFor();
  await stop("changes", "Undo the run");
  await accept();

  await tourConversation(guide);
  model.replies.splice(0, Infinity, ...later);
}

async function tourConversation({ app: { page }, home, shop, click, stop }: Guide): Promise<void> {
  const hook = (hook_event_name: string, fields: object): Promise<unknown> =>
    cli(home, ["hook"], { input: JSON.stringify({ hook_event_name, session_id: "b41e07d2", cwd: shop, ...fields }) });
  const file_path = join(shop, "billing.py");
  const prompt = "Find out why discounts are too large";
  await hook("UserPromptSubmit", { prompt });
  const passing: [string, object][] = [
    ["Bash", { command: "git log --oneline -5" }],
    ["Grep", { pattern: "discount" }],
    ["Read", { file_path }],
    ["Bash", { command: "npm test" }],
  ];
  for (const [index, [tool_name, tool_input]] of passing.entries())
    for (const event of ["PreToolUse", "PostToolUse"])
      await hook(event, { tool_name, tool_input, tool_use_id: `call-${index}`, tool_response: "" });
  const tool_input = { file_path, old_string: "discount * discount", new_string: "discount" };
  const edit = hook("PreToolUse", { tool_name: "Edit", tool_input, tool_use_id: "edit" });
  await page.getByRole("option", { name: prompt }).click();
  await stop("claude-code", "Always allow…");
  await click("Approve");
  await edit;
}
