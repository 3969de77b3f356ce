import { dirname } from "node:path";
import { devPython } from "../testing/dev-python.ts";
import { python } from "../testing/model-server.ts";
import { changeSettings, expect, planFile, test } from "./fixtures.ts";

const PLAN = `goal: Chart the sales
agent: { agent_type: code, syntax: full, permissions: { workspace: out, write_files: true } }
inputs: { sales: sales.csv }
`;
const STEP = `import pandas as pd  # \u202e
totals = pd.read_csv(sales).groupby("shop").sum()
totals.plot.bar(figsize=(5, 3))
totals`;

test("a step of full Python is held as code, and is one row with its output and its picture", async ({
  launch,
  model,
  home,
}) => {
  changeSettings(home, { python_env: dirname(dirname(devPython())) });
  model.replies.push(python(STEP), python("final_answer(totals)"));
  const app = await launch(planFile(PLAN, { "sales.csv": "shop,sum\nnorth,1\nsouth,2\nnorth,4\n" }));
  await app.click("Start run");
  const card = app.page.getByRole("article");
  await expect(card.locator(".view-line").first()).toContainText("⟦U+202E⟧");
  await app.click("Approve");
  await expect(card).toContainText("final_answer(totals)", { timeout: 40_000 });
  await app.click("Approve");
  await expect(app.header).toContainText("Draft ready");
  await expect(app.log.getByText(/^printed/)).toHaveCount(1);
  await app.log.getByText(/^printed/).click();
  await expect(app.inspector).toContainText("Confined by");
  await expect(app.inspector.getByRole("img", { name: /Number 1/ })).toBeVisible();
});
