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
  /*SHOT parked*/
  await app.click("Approve");
  await expect(app.page.getByRole("article", { name: "Raise a ceiling: Steps" })).toContainText("from 1 to 2");
  await app.click("Another amount…");
  await app.page.getByLabel("New ceiling").fill("1,000");
  /*SHOT ceiling*/
  await app.click("Raise");
  await expect(app.header).toContainText("Draft ready");
  await expect(app.log).toContainText(/Ceiling raised.*to 1k/);

  await app.page.getByLabel("A further request").fill("How much was it?");
  /*SHOT follow*/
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
