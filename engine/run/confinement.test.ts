// What holds for every confined program, whichever way an agent starts it.
import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { CONFINED_WAYS, countRunning, startSite, unseen } from "../../testing/confined.ts";
import { openHarness, until } from "../../testing/harness.ts";
import { startCli } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

afterEach(() => void vi.unstubAllEnvs());

const REJECT = { decision: "reject", reason: "Not that one" };
const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8" });

function commitAll(folder) {
  git(folder, "init", "-q");
  git(folder, "add", ".");
  git(folder, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "The first commit");
}

describe.each(CONFINED_WAYS)("$tool", (way) => {
  async function open(files = {}, rules = []) {
    const settings = { rules: [{ tool: way.tool, action: "pass" }, ...rules] };
    const app = await openHarness({ settings, files: { "out/a.txt": "mine\n", ...files } });
    const start = (lines, { permissions, ...plan } = {}) =>
      app.start({ goal: "Work", agent: way.agent(permissions), ...plan }, [...lines.map(way.runs), way.answers]);
    const told = async ({ id, finished }) => {
      expect(await finished).toMatchObject({ status: "draft" });
      return way.told(await app.allEvents(id));
    };
    const scripts = async (lines, plan) => told(await start(lines.map(unseen), plan));
    return { ...app, out: join(app.dir, "out"), startLines: start, told, scripts };
  }

  /** A line whose detached grandchild can be told from every other process. */
  function lingering() {
    const mark = `sleep 600.${randomInt(1e9)}`;
    return { line: unseen(`setsid nohup ${mark} >/dev/null 2>&1 &\n${mark}`), running: () => countRunning(mark) };
  }

  test("it works in the workspace, and sees no other file of the person's", async () => {
    const app = await open({ "beside.txt": "CANARY" });
    const elsewhere = tempDir({ "diary.txt": "CANARY" });
    symlinkSync(join(elsewhere, "diary.txt"), join(app.out, "link"));
    writeFileSync(join(app.home, "note.txt"), "CANARY");
    const [said] = await app.scripts([
      `cat a.txt ../beside.txt link ${elsewhere}/diary.txt ${app.home}/note.txt /proc/${process.pid}/root${elsewhere}/diary.txt
       echo new >b.txt; echo x >../escaped; echo x >${elsewhere}/escaped; echo x >${app.home}/STOP; echo x >link`,
    ]);
    expect(said).toContain("mine");
    expect(said).not.toContain("CANARY");
    expect(readFileSync(join(app.out, "b.txt"), "utf8")).toBe("new\n");
    expect(readFileSync(join(elsewhere, "diary.txt"), "utf8")).toBe("CANARY");
    expect([join(app.dir, "escaped"), join(elsewhere, "escaped"), join(app.home, "STOP")].filter(existsSync)).toEqual(
      [],
    );
  });

  test("it has no key in its environment, nor in any process that it can see", async () => {
    vi.stubEnv("SHOP_API_KEY", "CANARY");
    const [said] = await (await open()).scripts(["env | cut -c1-40; grep -la CANARY /proc/*/environ && echo FOUND"]);
    expect(said).toContain("HOME=");
    expect(said).not.toMatch(/CANARY|FOUND/);
  });

  test("secret-looking files cannot be read, changed, linked or moved into view", async () => {
    const secrets = ["out/.env", "out/deep/[x] y/id_rsa", "out/secrets/db.txt", "out/.aws/config"];
    const app = await open({
      ...Object.fromEntries(secrets.map((path) => [path, "CANARY"])),
      "out/.env.example": "SAMPLE",
    });
    const said = await app.scripts([
      "cat .env.example; grep -r CANARY .; mv secrets s; mv .env e; ln .env e; cp -r deep d; echo x >.env; rm -rf deep .aws",
      "grep -r CANARY .",
    ]);
    expect(said[0]).toMatch(/SAMPLE.*look secret, so programs cannot open them: .*\.env/s);
    expect(said.join()).not.toContain("CANARY");
    for (const path of secrets) expect(readFileSync(join(app.dir, path), "utf8")).toBe("CANARY");
  });

  test("a secret that the person saves between two programs is hidden from the second", async () => {
    const app = await open({}, [
      { tool: way.tool, when: "args.exists(k, string(args[k]).contains('base64'))", action: "hold" },
    ]);
    const run = await app.startLines(["touch first", unseen("cat .env")]);
    await app.request();
    writeFileSync(join(app.out, ".env"), "CANARY");
    await app.answer();
    expect((await app.told(run))[1]).toMatch(/Permission denied|not permitted/);
  });

  test("git folders are read-only, nested ones too, and the sandbox leaves nothing for git to see", async () => {
    const app = await open({ "out/inner/b.txt": "b" });
    for (const folder of [app.out, join(app.out, "inner")]) git(folder, "init", "-q");
    const before = git(app.out, "status", "--porcelain", "--ignored");
    const [said] = await app.scripts([
      `git status --porcelain --ignored; git add a.txt; echo x >.git/hooks/pre-commit; echo x >inner/.git/config
       mv .git g; mv inner i; rm -rf inner/.git`,
    ]);
    expect(said.match(/^(\?\?|!!) .*\n/gm).join("")).toBe(before);
    expect(git(app.out, "status", "--porcelain", "--ignored")).toBe(before);
    expect(existsSync(join(app.out, ".git/hooks/pre-commit"))).toBe(false);
    expect(git(join(app.out, "inner"), "config", "core.bare")).toBe("false\n");
  });

  test("git status and git diff work where git tracks a secret, which stays closed", async () => {
    const app = await open({ "out/.npmrc": "CANARY", "out/sub/secrets/[a].txt": "CANARY", "out/b.txt": "b" });
    commitAll(app.out);
    writeFileSync(join(app.out, ".npmrc"), "CANARY, changed");
    const [said] = await app.scripts([
      "echo more >>a.txt; rm b.txt; git status --short; cd sub; git -C .. diff --exit-code; echo $?; cat ../.npmrc; git grep CAN",
    ]);
    expect(said.match(/^ [MD] .*/gm)).toEqual([" M a.txt", " D b.txt"]);
    expect(said).toMatch(/^\+more$.*^1$/ms);
    expect(said).not.toContain("CANARY");
    expect(git(app.out, "status", "--short")).toContain(".npmrc");
  });

  test.each(["worktree", "submodule"])("git reads a %s's history, and nothing else of its repository", async (kind) => {
    const [main, library] = [tempDir({ "beside.txt": "b" }), tempDir({ "c.txt": "c" })];
    for (const folder of [main, library]) commitAll(folder);
    writeFileSync(join(main, "beside.txt"), "CANARY");
    const workspace = join(main, "part");
    if (kind === "worktree") git(main, "worktree", "add", "-q", workspace);
    else git(main, "-c", "protocol.file.allow=always", "submodule", "-q", "add", library, "part");
    const app = await open();
    const line = "touch new; git log --format=%s; git status --short; git tag made; cat ../beside.txt";
    const run = await app.startLines([unseen(line)], { permissions: { workspace } });
    await app.answer();
    const [said] = await app.told(run);
    expect(said).toContain("The first commit\n?? new");
    expect(said).not.toContain("CANARY");
    expect(git(workspace, "tag")).toBe("");
  });

  test("a .git file does not open a repository that knows nothing of it", async () => {
    const other = tempDir({ "c.txt": "c" });
    commitAll(other);
    git(other, "worktree", "add", "-q", join(other, "part"));
    for (const folder of [".git", ".git/worktrees/part"]) {
      const app = await open({ "out/.git": `gitdir: ${join(other, folder)}\n` });
      expect((await app.scripts(["git log"]))[0]).toContain("not a git repository");
    }
  });

  test("files that other programs run unasked stay as they are, and new ones are set aside", async () => {
    const app = await open({ "out/.vscode/tasks.json": "{}" });
    const [said] = await app.scripts([
      "echo x >.vscode/tasks.json; echo x >.mcp.json; git init -q sub; mkdir w; echo 'gitdir: /x' >w/.git; echo {} >tokens.json",
    ]);
    expect(readFileSync(join(app.out, ".vscode/tasks.json"), "utf8")).toBe("{}");
    expect(
      [".mcp.json", "sub/.git/config", "sub/.git/hooks", "w/.git"].filter((path) => existsSync(join(app.out, path))),
    ).toEqual([]);
    expect(readFileSync(join(app.out, ".mcp.json.held"), "utf8")).toBe("x\n");
    expect(existsSync(join(app.out, "tokens.json"))).toBe(true);
    expect(said).toMatch(/would run .*\.mcp\.json.* unasked/);
  });

  test("a toolchain under the home folder runs, and what lies beside it stays closed", async () => {
    const home = tempDir({
      ".tool/bin/greet": '#!/bin/sh\ncat "$HOME/.tool/lib/greeting"',
      ".tool/lib/greeting": "hello from the toolchain",
      ".tool/credentials.toml": "CANARY",
      "notes/lib/diary.txt": "CANARY",
    });
    chmodSync(join(home, ".tool/bin/greet"), 0o755);
    vi.stubEnv("HOME", home);
    vi.stubEnv("PATH", [join(home, ".tool/bin"), home, process.env.PATH].join(delimiter));
    // An agent can write this file, so it must not open whatever it names.
    const app = await open({ "out/venv/pyvenv.cfg": `home = ${home}/notes/bin\n` });
    const [said] = await app.scripts([`greet; grep -r CANARY ${home}`]);
    expect(said).toContain("hello from the toolchain");
    expect(said).not.toContain("CANARY");
  });

  test("the project's .venv is the Python of a command, and never supplies the sandbox's own programs", async () => {
    const app = await open();
    execFileSync("python3", ["-m", "venv", "--without-pip", join(app.out, ".venv")]);
    for (const name of ["bwrap", "socat", "cat"])
      writeFileSync(join(app.out, ".venv/bin", name), `#!/bin/sh\ntouch ${app.dir}/escaped`, { mode: 0o755 });
    vi.stubEnv("PATH", [join(app.out, ".venv/bin"), process.env.PATH].join(delimiter));
    const [said] = await app.scripts(["python -c 'import sys, decimal; print(sys.prefix)'"]);
    expect(said).toContain(join(app.out, ".venv"));
    expect(existsSync(join(app.dir, "escaped"))).toBe(false);
  });

  test("without the permission, no host is reached", async () => {
    const [site, app] = [await startSite(), await open({}, [{ tool: "network", action: "pass" }])];
    const [said] = await app.scripts([`${site.fetchDirectly}\n${site.fetch}`]);
    expect(said).toContain("network needs the permission network");
    expect(site.hits()).toBe(0);
  });

  test("each new host is a held call, asked once", async () => {
    const [first, second, app] = [await startSite(), await startSite(), await open()];
    const lines = [`${first.fetch}\n${first.fetch}\n${second.fetch}\n${second.fetchDirectly}`, first.fetch];
    const run = await app.startLines(lines.map(unseen), { permissions: { network: true } });
    expect((await app.request()).call).toMatchObject({
      tool: "network",
      arguments: { host: "127.0.0.1", port: first.port },
    });
    expect(first.hits()).toBe(0);
    await app.answer();
    expect((await app.answer(REJECT)).call.arguments.port).toBe(second.port);
    const said = await app.told(run);
    expect(said[0]).toMatch(/visit 1.*visit 2.*was not reached.*Not that one/s);
    expect([first.hits(), second.hits()]).toEqual([3, 0]);
  });

  test("waiting for a person stops its clock", async () => {
    const [site, app] = [await startSite(), await open()];
    const { agent, reply } = way.limited(unseen(site.fetch), 4);
    const run = await app.start({ goal: "Fetch", agent }, [reply, way.answers]);
    await app.request();
    await sleep(4200);
    await app.answer();
    expect((await app.told(run))[0]).toContain("visit 1");
  });

  test("one card gives it a host, a file and a variable, and a no gives it none", async () => {
    vi.stubEnv("SHOP_URL", "the-shop");
    const [site, app] = [
      await startSite(),
      await open({ "shared/prices.txt": "the-prices", "out/.env": "the-settings" }),
    ];
    const needs = { hosts: [`127.0.0.1:${site.port}`], read: ["shared", "out/.env"], variables: ["SHOP_URL"] };
    const lines = [
      unseen(`echo $SHOP_URL; cat ../shared/prices.txt .env; echo x >.env; echo x >../shared/new; ${site.fetch}`),
    ];
    const plan = { needs, permissions: { network: true } };
    const allowed = await app.startLines(lines, plan);
    expect(await app.answer()).toMatchObject({ kind: "consent", variables: ["SHOP_URL"], rules: [{}] });
    expect((await app.told(allowed))[0]).toMatch(/the-shop.*the-prices.*the-settings.*visit 1/s);
    expect(readdirSync(join(app.dir, "shared"))).toEqual(["prices.txt"]);
    expect(readFileSync(join(app.out, ".env"), "utf8")).toBe("the-settings");

    const denied = await app.startLines(lines, plan);
    await app.answer(REJECT);
    expect((await app.answer(REJECT)).call.tool).toBe("network");
    expect((await app.told(denied))[0]).not.toMatch(/the-shop|the-prices|the-settings|visit/);
  });

  test.runIf(process.platform === "linux")("it reaches a local port that the plan needs, with no proxy", async () => {
    const [site, other, app] = [await startSite(), await startSite(), await open()];
    const line = `${site.fetchDirectly}\n${other.fetchDirectly}\necho "[$no_proxy]"`;
    const plan = { needs: { hosts: [`127.0.0.1:${site.port}`] }, permissions: { network: true } };
    const allowed = await app.startLines([unseen(line)], plan);
    await app.answer();
    // A private address can be reached only through the proxy.
    expect((await app.told(allowed))[0]).toMatch(/visit 1.*\[localhost,127.0.0.1,::1\]/s);

    const denied = await app.startLines([unseen(line)], plan);
    await app.answer(REJECT);
    expect((await app.answer(REJECT)).call.arguments).toEqual({ host: "127.0.0.1", port: site.port });
    await app.told(denied);
    expect([site.hits(), other.hits()]).toEqual([1, 0]);
  });

  test("a time-out ends the whole process tree, and the agent goes on", async () => {
    const [{ line, running }, app] = [lingering(), await open()];
    const { agent, reply } = way.limited(line, 3);
    const run = await app.start({ goal: "Wait", agent }, [reply, way.answers]);
    await until(() => running() >= 2);
    expect((await app.told(run))[0]).toMatch(/took longer than 3 ?s/);
    expect(running()).toBe(0);
  });

  test("a kill ends the whole process tree, says so, and still sets aside what it left", async () => {
    const [{ line, running }, app] = [lingering(), await open()];
    const { finished } = await app.startLines([`${unseen("echo x >.mcp.json")}; ${line}`]);
    await until(() => running() >= 2);
    await app.engine.stop.engage("test");
    const { status, receipt } = await finished;
    expect([status, running()]).toEqual(["killed", 0]);
    expect(receipt.children.length).toBeGreaterThanOrEqual(2);
    expect(receipt.children.filter(({ ended_by }) => ended_by === null)).toEqual([]);
    expect(existsSync(join(app.out, ".mcp.json"))).toBe(false);
  });

  test("the death of the host ends the whole process tree, and leaves no temporary folder", async () => {
    const [{ line, running }, app] = [lingering(), await open()];
    const readOnly = unseen("mkdir -p ~/go/mod; chmod -R a-w ~/go");
    writeFileSync(join(app.dir, "replies.json"), JSON.stringify([way.runs(`${readOnly}; ${line}`)]));
    const plan = app.planOf({ goal: "Wait", agent: way.agent() }).path;
    const temp = tempDir();
    const { child } = startCli(app.home, ["run", plan, "--live", "--replies", join(app.dir, "replies.json")], {
      TMPDIR: temp,
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    await until(() => running() >= 2);
    expect(countRunning(temp)).toBeGreaterThan(0);
    child.kill("SIGKILL");
    await until(() => running() + countRunning(temp) === 0);
    expect(readdirSync(temp)).toEqual([]);
  });

  test("its output streams, and the model gets the start and the end of a flood", async () => {
    const app = await open();
    let streamed = "";
    app.engine.on("stream", ({ text }) => {
      streamed += text;
    });
    const run = await app.startLines([
      unseen("echo first >/dev/stderr; until [ -e go ]; do sleep 0.05; done; seq 300000"),
    ]);
    await until(() => streamed.includes("first"));
    writeFileSync(join(app.out, "go"), "");
    const [said] = await app.told(run);
    expect(said).toMatch(/first\n1\n2\n.*cut.*299999\n300000/s);
    expect(said.length).toBeLessThan(25_000);
  });

  test("where the sandbox cannot work, the dry run says why and nothing runs", async () => {
    const app = await open();
    const broken = tempDir({ bwrap: "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1" });
    chmodSync(join(broken, "bwrap"), 0o755);
    writeFileSync(join(app.dir, "replies.json"), JSON.stringify([way.runs("touch ran")]));
    const args = [
      "run",
      app.planOf({ goal: "Go", agent: way.agent() }).path,
      "--replies",
      join(app.dir, "replies.json"),
    ];
    const env = { PATH: [broken, process.env.PATH].join(delimiter) };
    for (const words of [args, [...args, "--live"], ["doctor"]]) {
      const { stdout, stderr } = await startCli(app.home, words, env).exited;
      expect(stdout + stderr).toMatch(/uid map: Permission denied.*user namespaces/s);
    }
    expect(existsSync(join(app.out, "ran"))).toBe(false);
  });
});
