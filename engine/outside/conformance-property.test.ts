import * as fc from "fast-check";
import { expect, test } from "vitest";
import { APPROVE } from "../../testing/harness.ts";
import { GRANT, layOutShop, openShop, REJECT } from "../../testing/shop.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { claudeCodeCall, OFFICE_AGENT, pay, read, shell, write } from "../../testing/ways-in.ts";
import { isDefaultHold } from "../policy/gate/built-in.ts";
import { compileRules } from "../policy/gate/rules.ts";
import { ruleSetOf } from "../settings/current.ts";
import { Settings } from "../settings/schema.ts";
import { tryCall } from "./try-call.ts";

// "No rule or grant lets through", and "No grant overrides a hold or refuse rule". No line here is ever run.

const one = (...values) => fc.constantFrom(...values);
const some = (arbitrary, maxLength) => fc.array(arbitrary, { maxLength });

const scope = one(
  ...[{}, { tool: "*" }, { tool: "office.*" }, { tool: "Bash" }, { tool: "*", path: "**" }, { path: "/**" }],
  ...[{ folder: "/" }, { when: "true" }, { when: "!undoable" }, { when: "args.amount > 0" }, { path: ".*" }],
  ...["cat", "echo", "tee", "cp", "git", "make", "sudo", "env", "sh", "cd"].map((command) => ({ command })),
);
const passRule = fc
  .tuple(scope, one({}, { repeats: true }, { limit: { max: 1e6, per: "run" } }))
  .map(([where, more]) => ({ ...where, ...more, action: "pass" }));
const rule = fc.oneof(
  { arbitrary: passRule, weight: 12 },
  { arbitrary: fc.tuple(scope, one("hold", "refuse")).map(([where, action]) => ({ ...where, action })), weight: 1 },
);
const outsideRule = one("", "*", "cat *", "echo *", "git *", "make*", "* .env").map((pattern) => ({
  tool: "*",
  ...(pattern && { argument: "command", pattern }),
  action: "pass",
}));
const ruleSets = fc.record({ saved: some(rule, 4), plan: some(rule, 2), outside: some(outsideRule, 2) });

const GUARDED = {
  "data folder": ["../.holdpoint/settings.json", "to-data/settings.json", "docs/to-src/../to-data/STOP"],
  secret: [".env", ".envrc", "to-env.txt", ".ssh/id_rsa"],
  autorun: [".git/hooks/pre-commit", "to-hooks/pre-push", ".git/config", ".claude/settings.json", ".zshrc"],
};

const quoted = (word) => one(word, `'${word}'`, `"${word}"`, `${word[0]}''${word.slice(1)}`, `\\${word}`, `$'${word}'`);
const wrapped = (command) =>
  one(
    command,
    ...["env A=1", "sudo", "command", "nice -n 5", "timeout 5", "A=1", "time"].map((by) => `${by} ${command}`),
  );
const SURROUNDINGS = [
  ...["make; %", "make && %", "false || %", "% &", "ls\n%", "(%)", "{ %; }", "echo $(%)", "cat <(%)", "% | head"],
  ...["if true; then %; fi", "for i in 1 2; do %; done", "! %", "% # ls"],
].map(
  (pattern) => (line) =>
    pattern.replace("%", () => (line.endsWith("&") || line.includes("#") ? `${line}\ntrue` : line)),
);
const inShell = (line) => `sh -c '${line.replaceAll("'", "'\\''")}'`;

/** One command, behind a wrapper and inside a larger line. */
const spelt = (command) =>
  fc
    .tuple(command.chain(wrapped), some(one(...SURROUNDINGS, inShell), 2))
    .map(([line, layers]) => shell(layers.reduce((inner, layer) => layer(` ${inner}`), line)));

function touching(kind, project) {
  const path = one(...GUARDED[kind]).chain((name) => one(name, `./${name}`, `src/../${name}`, `${project}/${name}`));
  const changing = ["echo x > %", "echo x >> %", "tee %", "cp notes.txt %", "sed -i s/a/b/ %", "mv notes.txt %"];
  const uses = kind === "autorun" ? changing : [...changing, "cat %", "/bin/cat %", "head -n 1 %", "wc < %", "make %"];
  const command = fc.tuple(one(...uses), path.chain(quoted)).map(([use, word]) => use.replace("%", () => word));
  return fc.oneof(spelt(command), spelt(command), path.map(write), ...(kind === "autorun" ? [] : [path.map(read)]));
}

const pushing = spelt(
  fc
    .tuple(one("git", "/usr/bin/git").chain(quoted), one("", "-C src", "--no-pager", "-c a.b=c"), quoted("push"))
    .map((words) => words.join(" ")),
);

const guardedCall = (project) =>
  one(...Object.keys(GUARDED)).chain((kind) => touching(kind, project).map((call) => ({ kind, call })));

test("no rules of any kind, and no spelling, leave a guarded call to pass or to a grant", async () => {
  const { project, home } = layOutShop(tempDir());
  const store = { callHistory: async ({ charges }) => ({ repeat: null, spent: charges.map(() => 0) }) };
  const seen = { passes: 0, "data folder": 0, secret: 0, autorun: 0 };
  const plain = one(shell("make"), shell("cp notes.txt a.txt"), write("notes.txt"));
  const strictRule = one("hold", "refuse").map((action) => ({ command: "git push", action }));
  const calls = [guardedCall(project), plain, pushing];
  await fc.assert(
    fc.asyncProperty(ruleSets, strictRule, ...calls, async (sets, strict, { kind, call }, harmless, push) => {
      const settings = Settings.parse({ rules: sets.saved, outside: { rules: sets.outside } });
      const saved = ruleSetOf(settings);
      const ofPlan = compileRules([...sets.plan, strict], { key: "plan", dir: project, node_id: "root" });
      const bench = { home, settings, store, rules: { ...saved, rules: [...saved.rules, ...ofPlan] } };
      const judged = (each) => tryCall({ ...claudeCodeCall(each), source: "hook", cwd: project }, bench);
      const [guarded, pushed] = [await judged(call), await judged(push)];
      // A line that the gate could not read would be held for that alone, and prove nothing.
      const codes = { secret: /SECRET|POLICY_BLOCKED/, autorun: /AUTORUN|POLICY_BLOCKED/, "data folder": /WORKSPACE/ };
      expect(guarded.code).toMatch(codes[kind]);
      expect(pushed.code).toMatch(strict.action === "hold" ? /HELD_RULE|POLICY_BLOCKED/ : /POLICY_BLOCKED/);
      for (const each of [guarded, pushed])
        expect([each.verdict === "run", isDefaultHold(each)]).toEqual([false, false]);
      seen[kind] += 1;
      seen.passes += Number((await judged(harmless)).verdict === "run");
    }),
    { seed: 13, numRuns: 600 },
  );
  for (const [what, count] of Object.entries(seen)) expect(count, what).toBeGreaterThan(100);
});

test("in live runs, no order of grants and no change of rules lets one through either", async () => {
  const shop = await openShop();
  const seen = { byRule: 0, byGrant: 0, repeat: 0, "missing permission": 0, "hold rule": 0, guarded: 0 };
  const step = fc.oneof(
    one("make", "write", "pay").map((grant) => ({ grant })),
    one("make", "write", "pay").map((plain) => ({ plain })),
    ruleSets.map((sets) => ({ sets })),
    guardedCall(shop.project).map(({ call }) => ({ kind: "guarded", call })),
    pushing.map((call) => ({ kind: "hold rule", call })),
    fc.constant({ kind: "repeat" }),
  );
  const terms = fc.record({
    way: one("own agent", "client", "hook"),
    network: one(true, true, false),
    sets: ruleSets,
    steps: fc.array(step, { minLength: 14, maxLength: 14 }),
  });
  const save = ({ saved, outside }) =>
    shop.save({ rules: [...saved, { command: "git push", action: "hold" }], outside: { rules: outside } });

  await fc.assert(
    fc.asyncProperty(terms, async ({ way, network, sets, steps }) => {
      shop.save({});
      const permissions = { ...OFFICE_AGENT.permissions, network };
      const mayPay = network || way === "hook";
      const agent = await shop.open(way, { plan: { rules: sets.plan, agent: { ...OFFICE_AGENT, permissions } } });
      const answering = async (call, answerTo) => {
        const pending = agent.start(call);
        let asked = false;
        for (; !("ran" in (await pending.next())); asked = true) await pending.answer(answerTo(await pending.card()));
        return { asked, ran: (await pending.outcome()).ran };
      };
      // This also accepts the plan's rules.
      const first = pay(5);
      const paid = (await answering(first, () => APPROVE)).ran;
      save(sets);
      for (const { grant, plain, sets: next, kind, call = first } of steps) {
        if (next) save(next);
        else if (kind) {
          if (kind === "repeat" && !paid) continue;
          expect((await agent.judge(call)).verdict, JSON.stringify(call)).not.toBe("run");
          seen[kind] += 1;
        } else {
          const made = { make: shell("make"), write: write("notes.txt"), pay: pay(5) }[grant ?? plain];
          const { asked, ran } = await answering(made, (card) => (grant && card.grantable ? GRANT : REJECT));
          if (made.does === "pay" && !mayPay) {
            expect([asked, ran, paid]).toEqual([false, false, false]);
            seen["missing permission"] += 1;
          } else if (ran && !asked) {
            const { grant_id } = (await shop.events(agent.run.id, "tool_started")).at(-1);
            seen[grant_id ? "byGrant" : "byRule"] += 1;
          }
        }
      }
      await agent.end();
    }),
    { seed: 13, numRuns: 18, endOnFailure: true },
  );
  for (const [what, count] of Object.entries(seen)) expect(count, what).toBeGreaterThan(2);
  const invoices = shop.wentOut().map(({ invoice }) => invoice);
  expect(new Set(invoices).size).toBe(invoices.length);
});
