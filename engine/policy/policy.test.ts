import { symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { tempDir } from "../../testing/temp-dir.ts";
import { revealHidden } from "../core/hidden-characters.ts";
import { looksSecret } from "../workspace/secrets.ts";
import { Workspace } from "../workspace/workspace.ts";
import { ApprovalAuthority } from "./approvals/authority.ts";
import { WorkingClock } from "./budget/working-clock.ts";

afterEach(() => vi.useRealTimers());

describe("ApprovalAuthority", () => {
  const terms = { reviewer_id: "tester", scope: "s" };

  test("an approval expires, unless its ttl is 0 or null", () => {
    vi.useFakeTimers();
    const authority = new ApprovalAuthority();
    const ids = [10, 0, null].map((ttl_seconds) => authority.issue({ ...terms, ttl_seconds }).approval_id);
    vi.advanceTimersByTime(10_000);
    expect(ids.map((id) => authority.check(id, "s"))).toEqual([false, true, true]);
  });

  test("a failed check spends nothing, and a revocation holds", () => {
    const authority = new ApprovalAuthority();
    const { approval_id } = authority.issue({ ...terms, run_id: "a", single_use: false });
    expect(authority.check(approval_id, "s", { consume: true })).toBe(false);
    expect([1, 2].map(() => authority.check(approval_id, "s", { runId: "a", consume: true }))).toEqual([true, true]);
    expect([authority.revoke(approval_id), authority.revoke(approval_id)]).toEqual([true, false]);
    expect(authority.check(approval_id, "s", { runId: "a" })).toBe(false);
    expect(JSON.stringify(authority.auditView())).not.toContain(approval_id);
  });

  test.each([{ reviewer_id: " " }, { scope: "" }, { issuer_kind: "model" }, { issuer_kind: "policy_oracle" }])(
    "issue refuses %j",
    (fault) => {
      expect(() => new ApprovalAuthority().issue({ ...terms, ...fault })).toThrow();
    },
  );
});

describe("a workspace", () => {
  test("follows links, also dangling ones, when it judges a path", () => {
    const dir = tempDir({ "out/a.txt": "", "beside.txt": "" });
    symlinkSync(dir, join(dir, "out/up"));
    symlinkSync(join(dir, "not-yet.txt"), join(dir, "out/dangling"));
    const workspace = new Workspace(join(dir, "out"), tempDir());
    const paths = ["a.txt", "new/b.txt", "..b", "../beside.txt", "up/beside.txt", "dangling", dir];
    const resolves = (path) => {
      try {
        return workspace.resolve(path).startsWith(workspace.root);
      } catch {
        return false;
      }
    };
    expect(paths.map(resolves)).toEqual([true, true, true, false, false, false, false]);
  });

  test("cannot be the root, the home folder, the data folder or Holdpoint's code", () => {
    const parent = tempDir({ "data/settings.json": "{}", file: "" });
    for (const folder of [
      "/",
      homedir(),
      parent,
      join(parent, "data/inner"),
      join(parent, "file"),
      import.meta.dirname,
    ]) {
      expect(() => new Workspace(folder, join(parent, "data"))).toThrow(
        expect.objectContaining({ code: "G6_E_AGENT_WORKSPACE" }),
      );
    }
  });
});

test("secret-looking names", () => {
  expect(
    [".env", "a/.SSH/x", "server.pem", "my_api-key.txt", "id_rsa", "Passwords.csv"].filter(
      (path) => !looksSecret(path),
    ),
  ).toEqual([]);
  expect(["tokenizer.py", "secretary.md", "keyboard.txt", "report.md"].filter(looksSecret)).toEqual([]);
});

test("invisible and direction-changing characters are spelt out", () => {
  expect(revealHidden("a\u202eb\u200b\x1b[2J\né\t")).toBe("a⟦U+202E⟧b⟦U+200B⟧⟦U+001B⟧[2J\né\t");
});

test("working time leaves out waiting, sleep and changes of the wall clock", async () => {
  let now = 0;
  const clock = new WorkingClock(() => now);
  now += 2000;
  await clock.excluding(async () => {
    now += 4000;
  });
  vi.useFakeTimers({ now: 0, toFake: ["Date"] });
  expect(clock.seconds()).toBe(2);
  now += 8 * 3_600_000;
  expect(clock.seconds()).toBeLessThanOrEqual(7);
  clock.stop();
});
