import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { APPROVE, until } from "../../testing/harness.ts";
import { GRANT, openShop, REJECT } from "../../testing/shop.ts";
import { HARMLESS, pay, read, shell, WAYS, write } from "../../testing/ways-in.ts";

const paying = (name, when, action, more) => ({ name, tool: "office.pay", when, action, ...more });
const SMALL = paying("Small", "args.amount > 0 && args.amount < 50", "pass");
const WRITING = 'effect == "write"';

describe.each([...WAYS, "holdpoint gate"])("rules, through %s", (way) => {
  test("pass, hold and refuse; the strictest wins; and the record and the card name it", async () => {
    const rules = [
      paying("Any", "args.amount > 0", "pass"),
      paying("Large", "args.amount >= 50", "hold"),
      paying("Huge", "args.amount >= 1000", "refuse"),
    ];
    const shop = await openShop();
    for (const order of [rules, rules.toReversed()]) {
      shop.save({ rules: order });
      const seen = await shop.judge(way, [pay(49), pay(50), pay(1000), pay(0)]);
      expect(seen).toMatchObject([
        { verdict: "run", rule: "Any" },
        { verdict: "hold", rule: "Large" },
        { verdict: "refused", rule: "Huge" },
        { verdict: "hold", rule: null },
      ]);
      if (way === "holdpoint gate") continue;
      expect(seen[1].card).toMatchObject({ rule: { name: "Large", declared_by: "settings" }, grantable: false });
      expect(seen[3].card).toMatchObject({ rule: { name: null }, grantable: true });
    }
    expect(shop.wentOut().map(({ amount }) => amount)).toEqual(way === "holdpoint gate" ? [] : [49, 49]);

    // A condition that fails passes nothing, and holds where its rule would hold or refuse.
    const failing = [undefined, "5", null, [5]];
    for (const [set, code] of [
      [[SMALL], "EFFECT"],
      [[paying("All", undefined, "pass"), rules[1]], "RULE"],
      [[paying("All", undefined, "pass"), rules[2]], "RULE"],
    ]) {
      shop.save({ rules: set });
      const table = [...failing.map((amount) => [pay(amount), `hold ${code}`]), [pay(5), "run"]];
      expect(await shop.surprises(way, table)).toEqual([]);
    }
  });

  test("a path is matched where it really is, and a folder is where the agent works", async () => {
    const shop = await openShop();
    shop.save({
      rules: [
        { path: "docs/**", when: WRITING, action: "pass" },
        { path: "docs/legal/**", action: "refuse" },
        { path: "README.md", action: "hold" },
        { path: "notes.txt", folder: shop.project, action: "pass" },
        { path: "src/**", folder: `${shop.project}-other`, action: "pass" },
        // No outside agent's call is undoable.
        { when: 'undoable && source != "plan"', action: "pass" },
      ],
    });
    const table = [
      [write("docs/guide.md"), "run"],
      [write(shop.at("docs/guide.md"), "newer\n"), "run"],
      [write("notes.txt"), "run"],
      [write("src/cart.ts"), "hold"],
      [write("docs/../src/cart.ts"), "hold"],
      [write("docs/to-src/cart.ts"), "hold"],
      [write("docs/legal/terms.md"), "refused"],
      [read("README.md"), "hold RULE"],
      [read("src/cart.ts"), "run"],
    ];
    expect(await shop.surprises(way, table)).toEqual([]);
    expect(shop.text("src/cart.ts")).toBe("old\n");
    expect(shop.text("docs/guide.md")).toBe(way === "holdpoint gate" ? "old\n" : "newer\n");
  });

  test("a shell line passes only if each of its commands does, however it is spelt", async () => {
    const shop = await openShop({
      rules: [
        { command: "npm test", action: "pass" },
        { command: "git", action: "pass" },
        { command: "git push", action: "hold" },
        { command: "rm", action: "refuse" },
      ],
    });
    const rows = (expected, ...lines) => lines.map((line) => [shell(line), expected]);
    const joined = (second) => [";", "&&", "||", "|", "&", "\n"].map((operator) => `npm test ${operator} ${second}`);
    const table = [
      ...rows("run", "npm test", "npm test -- --watch=false", "npm  'test'", "npm test && git commit -m 'a; rm b'"),
      ...rows("hold", ...joined("make"), "npm testing", "npm test > notes.txt", "npm test $(make)", "npm test `make`"),
      ...rows("hold", "$NPM test", 'eval "$LINE"', "NODE_OPTIONS=--require=x npm test", "./npm test", "npm test 'open"),
      ...rows(
        "hold RULE",
        "git push",
        "git -C src push",
        "git --no-pager push",
        "/usr/bin/git push",
        "env A=1 git push",
      ),
      ...rows(
        "hold RULE",
        "npm test && git push",
        "sh -c 'git push'",
        "timeout 5 git push",
        "git $WHAT",
        "g'it' pu\\sh",
      ),
      ...rows("refused", ...joined("rm x"), "cd src && rm x", "sudo rm x", "/bin/rm x", "command rm x", "(rm x)"),
      ...rows("refused", "npm test $(rm x)", "bash -lc 'rm x'", "ls | xargs rm", "find . -name x -exec rm {} +"),
      ...rows("refused", "for f in a b; do rm $f; done", "git push; rm x"),
    ];
    expect(await shop.surprises(way, table)).toEqual([]);
  });

  test("allowed_tools refuses any other tool, whatever the rules", async () => {
    const shop = await openShop({ rules: [{ tool: "*", action: "pass" }], policy: { allowed_tools: ["office.pay"] } });
    const table = [
      [pay(5), "run"],
      [shell("ls"), "refused UNDECLARED"],
      [HARMLESS, "refused UNDECLARED"],
    ];
    expect(await shop.surprises(way, table)).toEqual([]);
  });
});

describe.each(WAYS)("a person's rules and grants, through %s", (way) => {
  test("a grant lifts the default hold, and no hold or refuse rule", async () => {
    const shop = await openShop({
      rules: [
        { command: "git push", action: "hold" },
        { command: "rm", action: "refuse" },
      ],
    });
    const agent = await shop.open(way);
    await agent.answered(shell("make"), GRANT);
    const table = [
      [shell("make all"), "run"],
      [shell("git push"), "hold RULE"],
      [shell("make && git -C . push"), "hold RULE"],
      [shell("$GIT push"), "hold RULE"],
      [shell("cd src && rm x"), "refused"],
      [pay(5), "hold"],
    ];
    expect(await shop.surprises(agent, table)).toEqual([]);
    const pushing = agent.start(shell("git push"));
    await expect(pushing.answer(GRANT)).rejects.toThrow("on its own");
    await pushing.answer(APPROVE);
    expect([(await pushing.outcome()).ran, await agent.verdicts(shell("git push"))]).toEqual([true, ["hold"]]);
  });

  test("the rule that the first card offers leaves only the large payments to ask about", async () => {
    const shop = await openShop();
    const agent = await shop.open(way);
    const first = agent.start(pay(42));
    const { proposals } = await first.card();
    shop.save({ rules: proposals[0].rules });
    await until(() => shop.wentOut().length === 1);
    expect((await first.outcome()).ran).toBe(true);
    expect(await agent.verdicts(pay(12), pay(50), pay(51), pay(-3))).toEqual(["run", "run", "hold", "hold"]);
  });

  test("rules that change while a card waits, or cannot be read, bind that call too", async () => {
    const shop = await openShop();
    const agent = await shop.open(way);
    const approvedAfter = async (change) => {
      shop.save({});
      const pending = agent.start(pay(5));
      const card = await pending.card();
      change();
      agent.decide(card, APPROVE);
      return pending;
    };
    const refused = await approvedAfter(() => shop.save({ rules: [paying("Frozen", undefined, "refuse")] }));
    expect(await refused.outcome()).toMatchObject({ ran: false, told: expect.stringContaining("Frozen") });

    // The yes was given before the person knew of this rule, and so for the next one.
    const held = await approvedAfter(() => shop.save({ rules: [paying("Audit", undefined, "hold")] }));
    const audit = await held.card();
    shop.save({ rules: [paying("Fraud", "args.amount == 5", "hold")] });
    agent.decide(audit, APPROVE);
    expect([audit.rule.name, (await held.answer(REJECT)).rule.name]).toEqual(["Audit", "Fraud"]);
    await held.outcome();

    const broken = await approvedAfter(() => shop.save({ rules: [SMALL, paying("Bad", "args.amount <", "hold")] }));
    expect(await broken.outcome()).toMatchObject({ ran: false, told: expect.stringMatching(/settings\.json:\d+/) });
    writeFileSync(shop.settingsFile, '{"rules": [');
    expect((await agent.start(HARMLESS).outcome()).ran).toBe(false);
    expect(shop.wentOut()).toEqual([]);
    shop.save({ rules: [SMALL] });
    expect(await agent.verdicts(pay(5))).toEqual(["run"]);
  });
});

test("holdpoint gate judges nothing under a bad rule, and names its line", async () => {
  const shop = await openShop();
  writeFileSync(shop.settingsFile, '{"rules": [\n{"action": "pass"},\n{"comand": "rm", "action": "refuse"}\n]}');
  await expect(shop.judge("holdpoint gate", [shell("rm x")])).rejects.toThrow(/settings\.json:3/);
});

describe("the released outside.rules", () => {
  const line = (pattern, action) => ({ tool: "*", argument: "command", pattern, action });
  const rows = (expected, ...lines) => lines.map((each) => [shell(each), expected]);

  test.each(["hook", "proxy", "holdpoint gate"])("take the whole line, then each command, through %s", async (way) => {
    const shop = await openShop({
      outside: {
        rules: [
          line("make clean && rm -r build", "pass"),
          line("rm *.tmp", "pass"),
          line("rm *", "refuse"),
          line("git push*", "hold"),
          ...["git *", "make*", "cat *"].map((pattern) => line(pattern, "pass")),
        ],
      },
      rules: [{ command: "make deploy", action: "hold" }],
    });
    const table = [
      ...rows("run", "make clean && rm -r build", "rm a.tmp", "git commit -m x", "make && git add .", "cat notes.txt"),
      ...rows("refused", "rm a.txt", "cd src && rm x", "make; rm x", "make $(rm x)", "sudo rm x", "/bin/rm x"),
      ...rows("hold RULE", "git push", "make && git push origin", "make deploy"),
      ...rows("hold", "make; npm publish", "make | sh", "make > notes.txt", "make `npm publish`"),
      ...rows("hold SECRET", "cat .env", "cat to-env.txt"),
    ];
    expect(await shop.surprises(way, table)).toEqual([]);
  });

  test.each(["hook process", "proxy"])("are not overridden by a grant, through %s", async (way) => {
    const shop = await openShop({ outside: { rules: [line("git push*", "hold"), line("rm *", "refuse")] } });
    const agent = await shop.open(way);
    await agent.answered(shell("make"), GRANT);
    const table = [
      ...rows("run", "git commit -m push"),
      ...rows("hold RULE", "git push", "git -C . push", "env A=1 /usr/bin/git push", "$REMOVE x"),
      ...rows("refused", "cd src && rm x"),
    ];
    expect(await shop.surprises(agent, table)).toEqual([]);
  });

  test("leave what a pattern does not name to the next one", async () => {
    const shop = await openShop({
      outside: { rules: [line("git push *", "refuse"), { tool: "Bash", action: "pass" }] },
    });
    const table = [...rows("run", "git push", "make && git pull"), ...rows("refused", "git -C . push origin")];
    expect(await shop.surprises("hook", table)).toEqual([]);
  });

  test.each(["own agent", "client"])("pass nothing for the %s", async (way) => {
    const shop = await openShop({ outside: { rules: [{ tool: "*", action: "pass" }] } });
    expect(await shop.surprises(way, [[pay(5), "hold"]])).toEqual([]);
  });
});
