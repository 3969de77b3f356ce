import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { listPackage } from "@electron/asar";
import { chromium } from "@playwright/test";
import { buildPackages, HOMEPAGE, output } from "../testing/built-packages.ts";
import { ROOT } from "../testing/launch-app.ts";
import { python, settingsFor } from "../testing/model-server.ts";
import { newcomer } from "../testing/newcomer.ts";
import { REAL_KEY, startSdkProvider } from "../testing/sdk-provider.ts";
import { expect, test } from "./fixtures.ts";

test.skip(process.platform !== "linux", "This builds the Linux packages, and confines a wrapped agent.");
test.describe.configure({ timeout: 600_000 });

let built: ReturnType<typeof buildPackages>;
test.beforeAll(() => {
  built = buildPackages();
});
test.afterAll(() => built.remove());

const read = (...path) => readFileSync(join(...path), "utf8");

function person(model) {
  return newcomer({
    ".holdpoint/settings.json": settingsFor(model, { rules: [{ tool: "shell", action: "pass" }] }),
    "job/plan.yaml":
      "goal: Count\nagent: { tools: [{ name: shell, effect: shell }], permissions: { workspace: out, shell: true } }",
    "diary.txt": "private",
    "work/a.txt": "old",
    "agent.py": read(ROOT, "testing/small-agent.py"),
    "at-a-terminal.py": read(ROOT, "testing/at-a-terminal.py"),
  });
}

/** `run` starts the job. Its command must run as the person, with no Node in sight, and see nothing of their home. */
async function expectConfinedJob({ home }, model, run) {
  const command = "{ id -u; command -v node; test -e ../../diary.txt || echo unseen; } >seen.txt";
  model.replies.push({ calls: [{ name: "shell", arguments: { command } }] }, "Looked");
  await run();
  expect(read(home, "job/out/seen.txt")).toMatch(/^[1-9]\d*\nunseen\n$/);
}

async function expectJobAndAgent(user, model, holdpoint) {
  await expectConfinedJob(user, model, async () =>
    expect(await user.run([...holdpoint, "run", "job/plan.yaml", "--live", "--strict"])).toMatchObject({ status: 0 }),
  );
  const write = (path) => ({ name: "write_file", arguments: { path, content: "new" } });
  const provider = await startSdkProvider([{ calls: [write("a.txt")] }, "Done"]);
  const settings = { models: provider.models, rules: [{ tool: "write_file", action: "pass" }] };
  writeFileSync(join(user.home, ".holdpoint/settings.json"), JSON.stringify(settings));
  const words = [...holdpoint, "wrap", "--workspace", "work", "--", "python3", "agent.py"];
  const wrapped = await user
    .run(words, { input: "Update it", env: { PROVIDER_KEY: REAL_KEY } })
    .finally(provider.close);
  expect(wrapped).toMatchObject({ status: 0, stdout: "Done\n", stderr: expect.stringContaining("confined to") });
  expect(read(user.home, "work/a.txt")).toBe("new");
}

test("the packaged app has its fuses set, confines a job, and hands out its command line", async ({ model }) => {
  const { unpacked } = await built.desktop;
  const [executable, command] = [join(unpacked, "holdpoint"), join(unpacked, "resources/bin/holdpoint")];
  const { getCurrentFuseWire, FuseV1Options } = createRequire(import.meta.url)("@electron/fuses");
  const wire = await getCurrentFuseWire(executable);
  const fuses = [
    "RunAsNode",
    "EnableNodeOptionsEnvironmentVariable",
    "EnableNodeCliInspectArguments",
    "GrantFileProtocolExtraPrivileges",
    "OnlyLoadAppFromAsar",
    "EnableEmbeddedAsarIntegrityValidation",
  ];
  expect(fuses.map((name) => String.fromCharCode(wire[FuseV1Options[name]])).join("")).toBe("000011");
  const outermost = listPackage(join(unpacked, "resources/app.asar")).filter((path) => path.lastIndexOf("/") === 0);
  expect(outermost.sort()).toEqual(["/bin", "/dist", "/examples", "/node_modules", "/package.json"]);

  const user = person(model);
  // With the inspector fused off, Playwright can attach to the page alone. Chromium's own sandbox is on.
  const { child, soFar, exited } = user.start([executable, "--remote-debugging-port=0", "job/plan.yaml"]);
  try {
    await expect.poll(() => soFar.stderr).toContain("ws://");
    const [context] = (await chromium.connectOverCDP(/ws:\S+/.exec(soFar.stderr)[0])).contexts();
    const page = context.pages()[0] ?? (await context.waitForEvent("page"));
    page.setDefaultTimeout(20_000);
    const click = (name) => page.getByRole("button", { name, exact: true }).click();
    await expectConfinedJob(user, model, async () => {
      await click("Start run");
      await expect(page.locator(".run-header")).toContainText("Draft ready");
    });
    await click("Plans");
    await click("Close this plan");
    await page.getByRole("button", { name: "Run the guided example" }).click();
    await click("Approve");
    await expect(page.getByRole("region", { name: "Inspector" })).toContainText("worth **41.50** on average");
    await page.getByRole("log").getByText("Code", { exact: true }).last().click();
    await expect(page.getByText("Confined by landlock+seccomp")).toBeVisible();

    const path = join(user.home, "job/plan.yaml");
    const cron = await page.evaluate((plan) => window.holdpoint.cronLine({ path: plan, model_id: null }), path);
    expect(cron.value).toEqual({ line: expect.stringContaining(` ${command} run `), problems: [] });

    // Only the login shell has the link's folder on its PATH.
    await click("Settings");
    await click("Put it on the PATH");
    await expect(page.getByText("A terminal finds it")).toBeVisible();
    const printed = await user.run(["/bin/sh", "-lc", "holdpoint hook --print-config"]);
    const [handler] = JSON.parse(printed.stdout).hooks.PreToolUse[0].hooks;
    expect(handler).toMatchObject({ command, args: ["hook"] });
    const call = { tool_name: "Bash", tool_input: { command: "cat ~/.holdpoint/settings.json" } };
    const input = JSON.stringify({ hook_event_name: "PreToolUse", session_id: "s", ...call });
    expect(await user.run([command, "hook"], { input })).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/"deny".*data folder/),
    });
  } finally {
    child.kill("SIGTERM");
    await exited;
  }
});

test("the packaged command line confines a job and an agent, and gives neither its own folder", async ({ model }) => {
  const { unpacked } = await built.desktop;
  const [user, command] = [person(model), join(unpacked, "resources/bin/holdpoint")];
  await expectJobAndAgent(user, model, [command]);
  const inside = await user.run([command, "wrap", "--workspace", join(unpacked, "resources/bin"), "--", "true"]);
  expect(inside.stderr).toContain("overlaps Holdpoint's own code");
});

test("the deb declares what it needs, and its profile and links name files that it holds", async () => {
  const { makeDeb } = await built.desktop;
  await makeDeb();
  const deb = join(
    built.folder,
    readdirSync(built.folder).find((name) => name.endsWith(".deb")),
  );
  const control = await output("dpkg-deb", ["--field", deb]);
  expect(control).toContain(`Homepage: ${HOMEPAGE}\n`);
  expect(control).toMatch(/^Depends: .*python3 .*bubblewrap, socat, ripgrep/m);
  const listed = await output("dpkg-deb", ["--contents", deb]);
  expect(listed).toContain("./usr/bin/holdpoint -> /opt/Holdpoint/resources/bin/holdpoint\n");
  expect(listed).toContain("./usr/share/holdpoint/apparmor-profile\n");
  const texts = ["apparmor-profile", "holdpoint.desktop", "postinst"].map((name) => read(ROOT, "packaging/deb", name));
  const named = texts.join("").match(/\/opt\/[\w./-]+/g);
  expect(named).toHaveLength(4);
  for (const path of [...named, "/opt/Holdpoint/resources/bin/holdpoint"])
    expect(listed.split("\n").find((line) => line.endsWith(` .${path}`))).toMatch(/^-rwxr-xr-x root\/root /);
});

const USER_PROGRAM = `import { runAgent, scriptedModel, screen } from "holdpoint";
import { buildPlanTree, type PlanTree } from "holdpoint/goal";
const tree: PlanTree = buildPlanTree({ goal: "x" });
// @ts-expect-error: the types are real.
buildPlanTree({ goal: 5 });
const model = scriptedModel([${JSON.stringify(python("final_answer(6)"))}]);
const { output, nodes } = await runAgent({ task: "x", agent: { agent_type: "code" } }, { model, dryRun: false });
nodes.flatMap(({ checks }) => checks.map(({ check }) => [check.path, check.op, check.value]));
console.log(String(tree.nodes.length), (await screen("import os"))[0]?.rule, output);
`;

for (const [source, name] of Object.entries({ "npm pack's tarball": "holdpoint", "a git URL": "from-git" })) {
  test(`installed from ${source}, it runs the example, a job and an agent, and imports with its types`, async ({
    model,
  }) => {
    const project = await built.project;
    writeFileSync(join(project, "use.ts"), USER_PROGRAM.replaceAll('from "holdpoint', `from "${name}`));
    const compilerOptions = { module: "nodenext", strict: true, skipLibCheck: true, types: ["node"] };
    writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["use.ts"] }));
    await output(join(ROOT, "node_modules/.bin/tsc"), ["-p", project]);

    const user = person(model);
    const installed = join(project, "node_modules", name);
    expect(read(installed, "dist/engine/THIRD-PARTY.txt")).toMatch(/^zod \S+ \(MIT\)\n[^=]*Copyright/m);
    const [bin, guided] = [join(installed, "bin/holdpoint.js"), join(installed, "examples/guided")];
    // The Node that started npm, which may be 20, if this person can run it. Then the 24 that came with the package.
    const older = process.env.npm_node_execpath ?? "/usr/bin/node";
    const usable = (await user.run(["test", "-x", older])).status === 0;
    const nodes = [...(usable ? [older] : []), join(project, "node_modules/node/bin/node")];
    const example = [
      nodes[0],
      bin,
      "run",
      join(guided, "plan.yaml"),
      "--live",
      "--replies",
      join(guided, "replies.yaml"),
    ];
    const { child, soFar, exited } = user.start(["python3", "at-a-terminal.py", ...example]);
    await expect.poll(() => soFar.stdout).toContain("Approve?");
    child.stdin.write("y\r");
    expect(await exited).toMatchObject({ status: 0, stdout: expect.stringContaining("41.50") });
    for (const node of nodes)
      expect(await user.run([node, join(project, "use.js")])).toMatchObject({ status: 0, stdout: "1 import 6\n" });
    await expectJobAndAgent(user, model, [nodes[0], bin]);
  });
}
