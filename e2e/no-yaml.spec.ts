import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "../testing/temp-dir.ts";
import { expect, planFile, saveDialogsGive, test } from "./fixtures.ts";

test("a task with a dropped file is drafted, edited in the form, saved and run", async ({ launch, model }) => {
  const folder = tempDir({ "orders.csv": "value\n41\n" });
  const [orders, file] = [join(folder, "orders.csv"), join(folder, "plan.yaml")];
  model.replies.push("goal: Sum\nsubtask: []", `goal: Sum # all\ninputs: { orders: ${orders} }`, "It is 41.");
  const app = await launch();
  const { page } = app;
  const input = await page.evaluateHandle(() => Object.assign(document.createElement("input"), { type: "file" }));
  await input.setInputFiles(orders);
  await input.evaluate(({ files }) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(files[0]);
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer }));
  });
  await page.getByLabel("Task", { exact: true }).fill("Sum the orders.\nBe brief.");
  await page.getByLabel("Budget").fill("$2");
  await app.click("Draft a plan");
  await expect(page.getByRole("region", { name: "Permissions" })).toContainText(`Read ${orders}`);
  await expect(page.getByRole("region", { name: "Limits" })).toContainText("Spends at most $2.00");
  expect(model.requests).toHaveLength(2);

  await app.click("Edit the plan");
  await page.getByLabel("Goal").fill("Add them up");
  await expect(app.button("Start run")).toBeDisabled();
  await saveDialogsGive(app, file);
  await app.click("Save");
  await expect(page.getByText("Not saved")).toBeHidden();
  expect(readFileSync(file, "utf8")).toBe(
    "goal: Add them up # all\ninputs: { orders: orders.csv }\nbudget: { max_cost_usd: 2 }\n",
  );
  await app.click("Start run");
  await expect(app.header).toContainText("Draft ready");
  expect(JSON.stringify(model.requests[2].body)).toContain("value\\n41");
});

test("nothing typed is lost, nothing starts twice, and only a real change to the file is a conflict", async ({
  launch,
  model,
}) => {
  model.replies.push("Four.", "Four again.");
  const file = planFile("\uFEFF# Mine\r\ngoal: One\r\n");
  const first = await launch(file);
  await first.click("Edit the plan");
  await first.page.getByLabel("Goal").fill("Two");
  await first.menu("quick_task");
  await first.page.getByLabel("Task", { exact: true }).fill("What is\n2 + 2?");
  await first.page.getByLabel("Agent", { exact: true }).last().selectOption("toolcalling");
  await first.page.mouse.click(5, 300);
  await expect(first.page.getByRole("dialog")).toBeVisible();
  await first.page.keyboard.press("Escape");
  await expect(first.page.getByRole("dialog")).toBeHidden();
  await first.quit();

  const app = await launch();
  const { page } = app;
  await app.menu("quick_task");
  const task = page.getByLabel("Task", { exact: true });
  await expect(task).toHaveValue("What is\n2 + 2?");
  // In one turn of the page, so that the second cannot come after the dialog has closed.
  await task.evaluate((field) => {
    for (const _ of [1, 2])
      field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true, bubbles: true }));
  });
  await expect(app.header).toContainText("Draft ready");

  await app.click("Plans");
  await expect(page.getByLabel("Goal")).toHaveValue("Two");
  await app.electron.evaluate(({ dialog }) => {
    dialog.showMessageBox = async () => ({ response: 0, checkboxChecked: false });
  });
  await app.click("Save");
  await expect.poll(() => readFileSync(file, "utf8")).toBe("\uFEFF# Mine\r\ngoal: Two\r\n");

  await expect(page.getByText("Not saved")).toBeHidden();
  await expect(app.button("Start run")).toBeEnabled();
  writeFileSync(file, "goal: Three\n");
  await app.click("Start run");
  await expect(page.getByText("so nothing was started")).toBeVisible();
  await app.click("Load the file");
  await expect(page.getByRole("treeitem")).toContainText("Three");
  writeFileSync(file, "goal: Four\n");
  await app.click("Keep this version");
  await app.electron.evaluate(({ dialog }) => {
    dialog.showMessageBox = async () => ({ response: 1, checkboxChecked: false });
  });
  await app.click("Save");
  await expect.poll(() => readFileSync(file, "utf8")).toBe("goal: Three\n");
  expect(model.requests).toHaveLength(1);
});
