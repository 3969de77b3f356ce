import { sample } from "../testing/samples.ts";
import { expect, planFile, savedSettings, test } from "./fixtures.ts";

test("documents are read in the app, and a model gets pictures once Settings say that it sees", async ({
  launch,
  model,
  home,
}) => {
  const names = ["invoice.pdf", "order.docx", "sales.xlsx", "on-its-side.jpg"];
  const agent = { tools: [{ name: "read_file", effect: "read" }], permissions: { workspace: "out", read_files: true } };
  const plan = planFile(
    JSON.stringify({ goal: "Read", agent, inputs: { invoice: "out/invoice.pdf" } }),
    Object.fromEntries(names.map((name) => [`out/${name}`, sample(name)])),
  );
  model.replies.push({ calls: names.slice(1).map((path) => ({ name: "read_file", arguments: { path } })) }, "Read.");
  const app = await launch(plan);
  await app.click("Settings");
  await app.page.getByLabel("Sees pictures").check();
  await app.click("Save settings");
  await expect.poll(() => savedSettings(home).models[0].sees_pictures).toBe(true);
  await app.click("Plans");
  await app.click("Start run");
  await expect(app.header).toContainText("Draft ready", { timeout: 60_000 });
  for (const part of ["Invoice 1042", "# Seed order", "2026-03-01", "data:image/jpeg;base64,"])
    expect(JSON.stringify(model.requests.at(-1))).toContain(part);
});
