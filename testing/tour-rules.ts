import { join } from "node:path";
import type { LaunchedApp } from "./launch-app.ts";
import { startCli } from "./processes.ts";

export interface Guide {
  app: LaunchedApp;
  home: string;
  /** A repository with a file billing.py. */
  shop: string;
  click(name: string | RegExp): Promise<void>;
  /** Waits for the text `sign`, and shows the screen as `name`. */
  stop(name: string, sign: string | RegExp): Promise<void>;
}

/** The part of the tour that is about rules. It starts with the office's plan open. */
export async function tourRules({ app: { page }, home, shop, click, stop }: Guide): Promise<void> {
  const cardFor = (text: string): Promise<void> => page.getByRole("article").getByText(text).first().waitFor();
  await click("Start run");
  await stop("plan-rules", "In the whole plan");
  await click("Approve for this plan");
  await stop("held-payment", "Held by default");
  await click("Edit arguments…");
  await page.getByRole("textbox", { name: "Arguments" }).fill('{\n  "invoice": "INV-1",\n  "amuont": 40\n}');
  await click("Send through the gate");
  await stop("mistyped-edit", "Did you mean amount?");
  await click("Cancel");
  await click("Always allow…");
  await page.getByLabel("Up to", { exact: true }).fill("500");
  await stop("always-allow", "Would pass 1 call");
  await click("Save rule and approve");
  await cardFor("INV-4");
  await click("Approve");
  await cardFor("INV-7");
  await click("Reject");
  await click("Reject");
  await cardFor("INV-11");
  await click("Approve");
  await stop("troubled-draft", "Not every call in this task");

  const hook = (tool_name: string, tool_input: object): Promise<unknown> => {
    const { child, exited } = startCli(home, ["hook"]);
    const session_id = "6f1c2a9e-55b0-4c1d-9a37-0d2f8e41b7c3";
    child.stdin.end(JSON.stringify({ hook_event_name: "PreToolUse", session_id, cwd: shop, tool_name, tool_input }));
    return exited;
  };
  const edit = hook("Edit", {
    file_path: join(shop, "billing.py"),
    old_string: "discount * discount",
    new_string: "discount",
  });
  await page.getByRole("option", { name: /Claude Code/ }).click();
  await stop("held-edit", "Conversation");
  await click("Always allow…");
  await stop("always-allow-edits", "Would pass 1 call");
  await click("Cancel");
  await click("Approve");
  await edit;
  const build = hook("Bash", { command: "cargo build --release && make check" });
  await cardFor("cargo build");
  await click("Always allow…");
  await stop("always-allow-commands", "Would pass 1 call");
  await click("Save rules and approve");
  await build;

  await click("Rules");
  await page.getByLabel("From the folder").fill(shop);
  await page.getByLabel("Command, or arguments").fill("npm test && git push origin main");
  await stop("rules", "holds this call");
  await page
    .getByRole("listitem", { name: /Small amounts/ })
    .getByRole("button", { name: "Edit…" })
    .click();
  await page.getByLabel("Condition 2: value").fill("20");
  await stop("rule-edit", "Would hold 5 more calls");
  await page.getByLabel("While working in").fill("code");
  await stop("rule-error", "must be a full path");
  await click("Cancel");
}
