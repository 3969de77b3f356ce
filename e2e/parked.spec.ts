import { inbox } from "../testing/batch.ts";
import { OFFICE_PLAN, office, pay } from "../testing/office.ts";
import { cli } from "../testing/processes.ts";
import { changeSettings, expect, planFile, test } from "./fixtures.ts";

test("a run that waits when the app quits is answered at the next start, gets a higher ceiling, and is followed up", async ({
  launch,
  home,
  model,
}) => {
  const { mcp_servers, deeds } = office();
  changeSettings(home, { mcp_servers, policy: { max_steps: 1 } });
  model.replies.push({ calls: [pay("INV-1", 480)] }, "Paid one invoice.", "It was 480.");
  const first = await launch(planFile(OFFICE_PLAN));
  await first.click("Start run");
  await expect(first.button("Approve")).toBeVisible();
  await first.quit();

  const app = await launch();
  await expect(app.page.getByRole("listbox", { name: "Runs" })).toContainText("Parked for you");
  await expect(app.page.getByRole("article", { name: "Call office.pay" })).toContainText("This run is parked");
  await app.click("Approve");
  await expect(app.page.getByRole("article", { name: "Raise a ceiling: Steps" })).toContainText("from 1 to 2");
  await app.click("Another amount…");
  await app.page.getByLabel("New ceiling").fill("1,000");
  await app.click("Raise");
  await expect(app.header).toContainText("Draft ready");
  await expect(app.log).toContainText(/Ceiling raised.*to 1k/);

  await app.page.getByLabel("A further request").fill("How much was it?");
  await app.click("Follow up");
  await expect(app.header).toContainText("Follows up an earlier run");
  await expect(app.inspector).toContainText("It was 480.");
  expect([deeds().length, model.requests.length]).toEqual([1, 3]);
});

test("a run that the command line parked has its card, and can be killed", async ({ launch, home }) => {
  const plan = planFile("goal: Think\nresource_bounds: { max_tokens_per_hour: 10 }\n");
  const { stdout } = await cli(home, ["run", plan, "--live", "--park", "--json"]);
  const app = await launch();
  await expect(app.page.getByRole("article")).toContainText("This run is parked");
  await app.click("Kill run");
  await expect(app.header).toContainText("Killed");
  await expect(app.page.getByRole("article")).toHaveCount(0);
  expect((await cli(home, ["run", "--continue", JSON.parse(stdout).run_id, "--live"])).stderr).toContain("killed");
});

test("a run that is parked while the app is open shows at once, and Always allow works on its card", async ({
  launch,
  home,
  model,
}) => {
  const { mcp_servers, deeds } = office();
  changeSettings(home, { mcp_servers, policy: { request_expiry_minutes: 0.001 } });
  model.replies.push({ calls: [pay("INV-1", 480)] }, "Paid.");
  const app = await launch();
  expect((await cli(home, ["run", planFile(OFFICE_PLAN), "--live", "--park"])).status).toBe(1);
  await expect(app.page.getByRole("article")).toContainText("This run is parked");
  await app.click("Always allow…");
  await app.page.getByRole("dialog").locator("button[type=submit]").click();
  await expect(app.page.getByRole("listbox", { name: "Runs" })).toContainText("Draft ready");
  expect(deeds()).toHaveLength(1);
});

test("parked items are counted, and answering them together follows the run and retries no failed item", async ({
  launch,
  home,
  model,
}) => {
  const { mcp_servers, deeds } = office();
  changeSettings(home, { mcp_servers });
  const reply = ({ messages }) => {
    const [item] = /n\d/.exec(JSON.stringify(messages));
    if (item === "n1") return { status: 400 };
    return messages.at(-1).role === "tool" ? { text: "Done" } : { calls: [pay(item, 500)] };
  };
  model.replies.push(...Array(9).fill(reply));
  const plan = planFile(`${OFFICE_PLAN}\nfor_each: { files: inbox/*.txt }\non_failure: continue\n`, inbox(3));
  await cli(home, ["run", plan, "--live", "--park"]);
  const app = await launch();
  await expect(app.page.getByRole("tabpanel")).toContainText("0 of 3, 1 failed, 2 need you");
  await expect(app.page.getByRole("article")).toContainText("This run is parked");
  await app.click("Select the 2 seen");
  await app.click("Approve 2");
  await expect(app.header).toContainText("Blocked");
  await expect(app.page.getByRole("tabpanel")).toContainText(/2 of 3, 1 failed.*Retry failed.*Failed earlier/);
  await expect(app.page.getByRole("listbox", { name: "Runs" })).not.toContainText("need you");
  expect([deeds().length, model.requests.length]).toEqual([2, 5]);
});
