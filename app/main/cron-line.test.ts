import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { python, settingsFor, startModelServer } from "../../testing/model-server.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { cronLine } from "./cron-line.ts";

/** As crontab(5) has it: the command ends at the first bare %, and \% stands for %. */
function asCronReads(line) {
  const [command] = /^(\\.|[^%\\])*/.exec(line.split(" ").slice(5).join(" "));
  return command.replace(/\\./g, (pair) => (pair === "\\%" ? "%" : pair));
}

async function job(name) {
  const server = await startModelServer([python("final_answer(6 * 7)")]);
  onTestFinished(() => server.close());
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("HOME", tempDir());
  const [home, plan] = [join(tempDir(), name), join(tempDir(), `${name}.yaml`)];
  mkdirSync(home);
  writeFileSync(join(home, "settings.json"), settingsFor(server));
  writeFileSync(plan, "goal: Compute\nagent: {agent_type: code}");
  return { server, home, plan, model: "Local" };
}

test("the line runs the plan in an empty environment, whatever its paths hold", async () => {
  const { server, ...odd } = await job(`it's 100% "$HOME" \\% \`id\` ü`);
  const { line, problems } = await cronLine(odd);
  expect([problems, server.requests]).toEqual([[], []]);
  expect(line).toContain(" --live --park ");
  await promisify(execFile)("/bin/sh", ["-c", asCronReads(line)], { env: {}, cwd: "/" });
  expect(readFileSync(join(odd.home, "cron.log"), "utf8")).toMatch(/Draft.*42/s);
});

test("a key in the app's environment is found missing in cron's, and is not in the line", async () => {
  const { server, ...plain } = await job("plain");
  const models = [{ id: "Local", base_url: server.url, model: "m", api_key_env: "NIGHT_KEY" }];
  writeFileSync(join(plain.home, "settings.json"), JSON.stringify({ models }));
  vi.stubEnv("NIGHT_KEY", "hush");
  vi.stubEnv("PATH", [process.env.PATH, ...Array.from({ length: 60 }, () => tempDir())].join(":"));
  const { line, problems } = await cronLine(plain);
  expect(problems).toMatchObject([{ suggested_action: "Set NIGHT_KEY in this environment." }]);
  expect(line).not.toContain("hush");
  expect(asCronReads(line).length).toBeLessThan(1000);
  await expect(cronLine({ ...plain, plan: "/a\nb.yaml" })).rejects.toThrow("line break");
});
