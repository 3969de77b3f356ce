import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import { appEnvironment, ROOT } from "../testing/launch-app.ts";
import { python } from "../testing/model-server.ts";
import { startProgram } from "../testing/processes.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { expect, planFile, test } from "./fixtures.ts";

const run = (command, args, options) => execFileSync(command, args, { encoding: "utf8", stdio: "pipe", ...options });

test("the unpacked Linux package has its fuses set, and confines a command and the guided example", async ({
  home,
  model,
}) => {
  test.skip(process.platform !== "linux", "This builds the Linux package.");
  test.slow();
  const output = tempDir();
  run(process.execPath, [join(ROOT, "scripts/package.mjs"), "--dir", `-c.directories.output=${output}`], {
    env: appEnvironment(home),
  });
  const executable = join(
    output,
    process.arch === "x64" ? "linux-unpacked" : `linux-${process.arch}-unpacked`,
    "holdpoint",
  );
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

  const plan = planFile(
    "goal: Count\nagent: { tools: [{ name: shell, effect: shell }], permissions: { workspace: out, shell: true } }",
  );
  model.replies.push({ calls: [{ name: "shell", arguments: { command: "echo counted | wc -c" } }] }, "Eight");
  // With the inspector fused off, Playwright can attach to the page alone.
  const { child, soFar, exited } = startProgram(
    executable,
    ["--no-sandbox", "--remote-debugging-port=0", plan],
    appEnvironment(home),
  );
  try {
    await expect.poll(() => soFar.stderr).toContain("ws://");
    const [context] = (await chromium.connectOverCDP(/ws:\S+/.exec(soFar.stderr)[0])).contexts();
    const page = context.pages()[0] ?? (await context.waitForEvent("page"));
    await page.getByRole("button", { name: "Start run" }).click();
    await expect(page.getByRole("log")).toContainText(/wc -c\s+8/);
    await page.getByRole("button", { name: "Plans" }).click();
    await page.getByRole("button", { name: "Close this plan" }).click();
    await page.getByRole("button", { name: "Run the guided example" }).click();
    await page.getByRole("button", { name: "Approve", exact: true }).click();
    await expect(page.getByRole("region", { name: "Inspector" })).toContainText("worth 41.50 on average");
    await page.getByRole("log").getByText("Code", { exact: true }).last().click();
    await expect(page.getByText("Confined by landlock+seccomp")).toBeVisible();
    await page.getByRole("button", { name: "Plans" }).click();
    await page.getByRole("button", { name: "New plan" }).click();
    await expect(page.getByText("Expect 1 approval")).toBeVisible();
  } finally {
    child.kill("SIGTERM");
    await exited;
  }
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

/** The Node that started npm, which may be 20, and the package's own 24. */
const NODES = [...new Set([process.env.npm_node_execpath ?? process.execPath, process.execPath])];

function gitUrl() {
  const repository = tempDir();
  const files = run("git", ["ls-files", "-co", "--exclude-standard", "-z"], { cwd: ROOT }).split("\0");
  for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(repository, file));
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  for (const args of [["init"], ["add", "."], [...identity, "commit", "-m", "A copy"]])
    run("git", args, { cwd: repository });
  return `git+file://${repository}`;
}

function tarball() {
  const folder = tempDir();
  return join(
    folder,
    JSON.parse(run("npm", ["pack", "--json", "--pack-destination", folder], { cwd: ROOT }))[0].filename,
  );
}

for (const [source, locate] of Object.entries({ "npm pack's tarball": tarball, "a git URL": gitUrl })) {
  test(`installed from ${source}, the command runs the example and the library imports with its types`, async ({
    home,
  }) => {
    test.slow();
    const project = tempDir({ "package.json": '{"type": "module"}', "use.ts": USER_PROGRAM });
    const typings = `@types/node@${JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).devDependencies["@types/node"]}`;
    run("npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", locate(), typings], { cwd: project });
    writeFileSync(
      join(project, "tsconfig.json"),
      JSON.stringify({ compilerOptions: { module: "nodenext", strict: true, skipLibCheck: true, types: ["node"] } }),
    );
    run(join(ROOT, "node_modules/.bin/tsc"), ["-p", project]);

    const installed = join(project, "node_modules/holdpoint");
    const guided = join(installed, "examples/guided");
    const options = { cwd: project, env: { ...process.env, HOLDPOINT_HOME: home } };
    for (const node of NODES) {
      const command = [
        node,
        join(installed, "bin/holdpoint.js"),
        "run",
        join(guided, "plan.yaml"),
        "--live",
        "--replies",
        join(guided, "replies.yaml"),
      ];
      const { child, soFar, exited } = startProgram(
        "python3",
        [join(ROOT, "testing/at-a-terminal.py"), ...command],
        options.env,
        project,
      );
      await expect.poll(() => soFar.stdout).toContain("Approve?");
      child.stdin.write("y\r");
      expect(await exited).toMatchObject({ status: 0, stdout: expect.stringContaining("41.50") });
      expect(run(node, ["use.js"], options)).toBe("1 import 6\n");
    }
  });
}
