import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startCli } from "../testing/processes.ts";
import { expect, planFile, test } from "./fixtures.ts";

const TIDY = `goal: Tidy
agent:
  tools: [{ name: write_file, effect: write }, { name: delete_file, effect: delete }]
  permissions: { workspace: out, write_files: true }
`;
const remove = (path) => ({ name: "delete_file", arguments: { path } });

test("a card shows the diff and hidden characters, takes an edit, and a grant is listed and revoked", async ({
  launch,
  model,
}) => {
  model.replies.push(
    { calls: [{ name: "write_file", arguments: { path: "a", content: "pay\u202e 100" } }, remove("b")] },
    { text: "Thinking", afterwards: "hang" },
  );
  const plan = planFile(TIDY, { "out/a": "old\n", "out/b": "" });
  const app = await launch(plan);
  await app.click("Start run");
  const card = app.page.getByRole("article");
  await expect(card.locator(".diff-add")).toHaveText("+pay⟦U+202E⟧ 100");
  await app.click("Edit arguments…");
  await card.getByLabel("Arguments").fill('{"path": "a", "content": "plain"}');
  await app.click("Send through the gate");
  await expect(card.locator(".diff-add")).toHaveText("+plain");
  await app.click("Approve");
  await expect(card).toContainText("This call deletes a file. What it changes in the workspace can be undone.");
  expect(readFileSync(join(dirname(plan), "out/a"), "utf8")).toBe("plain");

  await app.click("Grant…");
  await app.click("Grant");
  await expect(app.log).toContainText("Thinking");
  await app.click("Approvals");
  await expect(app.page.getByText(/9 calls and .* left/)).toBeVisible();
  await app.click("Revoke");
  await expect(app.page.getByText("Grants in force")).toBeHidden();
  await expect(app.page.getByRole("row")).toHaveText([/When/, /Granted/, /Approved/, /Arguments edited/]);
});

test("a card that has just appeared takes no click", async ({ launch, model }) => {
  model.replies.push({ calls: [remove("a"), remove("b")] });
  const plan = planFile(TIDY, { "out/a": "", "out/b": "" });
  const app = await launch(plan);
  await app.click("Start run");
  await expect(app.button("Approve")).toBeEnabled();
  await app.page.evaluate(() => {
    const dockButton = () => document.querySelector(".approval .primary");
    const first = dockButton();
    new MutationObserver((_changes, observer) => {
      if (!dockButton() || dockButton() === first) return;
      observer.disconnect();
      dockButton().click();
    }).observe(document.body, { childList: true, subtree: true });
    first.click();
  });
  await expect(app.page.getByRole("article").locator("dd")).toHaveText("b");
  await expect(app.button("Approve")).toBeEnabled();
  expect(["a", "b"].map((name) => existsSync(join(dirname(plan), "out", name)))).toEqual([false, true]);
});

test("the inbox holds requests from the command line and the hook, oldest first", async ({ launch, home }) => {
  const app = await launch();
  const demo = startCli(home, ["demo", "--json"]);
  await expect(app.header).toContainText("Waiting for you");
  await expect(app.button("Approve")).toBeVisible();
  const hook = startCli(home, ["hook"]);
  hook.child.stdin.end(
    JSON.stringify({
      hook_event_name: "PreToolUse",
      session_id: "s",
      cwd: dirname(planFile("")),
      tool_name: "Bash",
      tool_input: { command: "make" },
    }),
  );
  await app.click(/^Approvals/);
  await expect(app.page.getByRole("article")).toHaveText([/review_before_summary/, /Call Bash/]);
  expect(await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].getTitle())).toBe(
    "Holdpoint: 2 requests waiting",
  );
  await app.button("Approve").first().click();
  expect((await demo.exited).status).toBe(0);

  await app.page
    .getByRole("article")
    .getByRole("button", { name: /Claude Code in/ })
    .click();
  await expect(app.header).toContainText("cannot stop a tool that is running");
  await app.click("Block further calls");
  await expect(app.header).toContainText("Blocked from further calls");
  expect(JSON.parse((await hook.exited).stdout).continue).toBe(false);
});
