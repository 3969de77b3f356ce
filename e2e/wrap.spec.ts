import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startCli } from "../testing/processes.ts";
import { REAL_KEY, startSdkProvider } from "../testing/sdk-provider.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { changeSettings, expect, test } from "./fixtures.ts";

const AGENT = ["python3", join(import.meta.dirname, "../testing/small-agent.py")];
const write = (content) => ({ calls: [{ name: "write_file", arguments: { path: "a.txt", content } }] });

test("a wrapped program shows in the window, is asked about there, is killed, and is undone", async ({
  home,
  launch,
}) => {
  const provider = await startSdkProvider([write("new"), write("newer")]);
  changeSettings(home, { models: provider.models });
  const { page, click, header, log } = await launch();
  const folder = tempDir({ "a.txt": "old" });
  const { child, exited } = startCli(home, ["wrap", "--workspace", folder, "--", ...AGENT], { PROVIDER_KEY: REAL_KEY });
  child.stdin.end("Bring a.txt up to date");
  await page.getByRole("option", { name: /small-agent/ }).click();
  await expect(header).toContainText("Confined to its workspace");
  await expect(header.getByRole("heading")).toHaveText("python3 small-agent.py");
  await click("Approve");
  await expect(page.getByText("+newer")).toBeVisible();
  await click("Kill run");
  expect(await exited).toMatchObject({ status: 1, stderr: expect.stringContaining("was seen to exit") });
  await expect(log).toContainText("SIGKILL");
  await page.getByRole("tab", { name: "Changes (1)" }).click();
  await click("Undo the run");
  await expect.poll(() => readFileSync(join(folder, "a.txt"), "utf8")).toBe("old");
  provider.close();
});
