import { tempDir } from "../testing/temp-dir.ts";
import { localWheels, startIndex } from "../testing/wheels.ts";
import { expect, savedSettings, test } from "./fixtures.ts";

const SLOW = { timeout: 90_000 };

test("the Python environment is made, changed and replaced in Settings", async ({ launch, home }) => {
  test.setTimeout(300_000);
  const [wheels, index] = [await localWheels(), await startIndex()];
  const app = await launch();
  const pipSees = (env) => app.electron.evaluate((_electron, given) => void Object.assign(process.env, given), env);
  const section = app.page.getByRole("region", { name: "Python environment" });
  await pipSees(wheels);
  await app.click("Settings");
  await expect(app.page.getByText("Commands and full Python can be confined here.")).toBeVisible(SLOW);
  await app.button("Make the environment").dblclick();
  await expect(section.getByRole("row", { name: "pandas 0.1" })).toBeVisible(SLOW);

  const add = async (names) => {
    await expect(section).toContainText("Ready", SLOW);
    await section.getByLabel("Packages to add").fill(names);
    await section.getByLabel("Packages to add").press("Enter");
  };
  await add("./leaf");
  await expect(section).toContainText("is not a package's name");
  await add("stem, leaf>=1,<2");
  await expect(section.getByRole("row", { name: "leaf 1.0 stem" })).toBeVisible(SLOW);
  await app.click("Remove stem");
  await expect(app.button("Remove leaf")).toBeEnabled(SLOW);

  await pipSees(index.env);
  await add("stem");
  await expect.poll(index.waiting, SLOW).toBe(1);
  await app.click("Runs");
  await app.click("Settings");
  await expect(section.getByRole("progressbar")).toBeVisible();
  await app.click("Cancel");
  await expect(section).toContainText("Cancelled. Nothing was changed.", SLOW);
  await add("stem");
  await expect.poll(index.waiting, SLOW).toBe(1);
  await app.quit();
  await expect.poll(index.waiting).toBe(0);
  index.close();

  const again = await launch();
  const theirs = tempDir({ "pyvenv.cfg": "", "lib/python3.12/site-packages/polars-1.2.dist-info/METADATA": "" });
  await again.click("Settings");
  await expect(again.button("Remove leaf")).toBeEnabled();
  await again.electron.evaluate(({ dialog }, folder) => {
    dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [folder] });
  }, theirs);
  await again.click("Choose…");
  await again.click("Save settings");
  await expect(again.page.getByText("Holdpoint does not change it.")).toBeVisible();
  await expect(again.page.getByRole("row", { name: "polars 1.2" })).toBeVisible();
  expect(savedSettings(home).python_env).toBe(theirs);
  await again.page.getByLabel("Use a virtual environment of your own instead").fill("");
  await again.click("Save settings");
  await expect(again.button("Remove leaf")).toBeVisible();
  expect(savedSettings(home)).not.toHaveProperty("python_env");
});
