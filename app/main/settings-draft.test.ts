import { expect, test } from "vitest";
import { Settings } from "../../engine/settings/schema.ts";
import { checkedSettings } from "./input-faults.ts";
import { mergeDraft } from "./settings-draft.ts";

const model = (id) => ({ id, model: "m", base_url: "http://127.0.0.1:1/v1" });
const base = Settings.parse({
  models: [model("a"), model("b")],
  default_model: "b",
  policy: { max_cost_per_day_usd: 5 },
  rules: [{ tool: "a", action: "hold" }],
  mcp_servers: { office: { command: "office", once_by: { pay: ["invoice"] } } },
});
function edited(change) {
  const copy = structuredClone(base);
  change(copy);
  return copy;
}

test("a hand edit and a draft both stand where they do not clash, across renames", () => {
  const file = edited((it) => {
    it.policy.max_steps = 7;
    it.models[1].timeout_s = 9;
    it.models.push({ ...it.models[0], id: "by hand" });
    it.mcp_servers.office.once_by.send = ["to"];
    it.rules = [];
  });
  const settings = edited((it) => {
    it.policy.max_cost_per_day_usd = 3;
    it.models = [{ ...it.models[1], id: "c" }];
    it.default_model = "c";
    it.mcp_servers = { bank: it.mcp_servers.office };
    it.rules.push({ action: "pass" });
  });
  const renames = { models: { c: { saved_as: "b" } }, servers: { bank: { saved_as: "office" } } };
  const { merged, clashes } = mergeDraft(file, { base, settings, ...renames });
  expect(clashes).toEqual([]);
  expect(checkedSettings(merged)).toEqual({
    ...base,
    policy: { ...base.policy, max_steps: 7, max_cost_per_day_usd: 3 },
    models: [{ ...file.models[1], id: "c" }, file.models[2]],
    default_model: "c",
    mcp_servers: { bank: file.mcp_servers.office },
    rules: [],
  });
});

test("a clash is named, and is settled only as it was shown", () => {
  const ceiling = (usd) => ({ ...base, policy: { ...base.policy, max_cost_per_day_usd: usd } });
  const draft = { base, settings: ceiling(null) };
  const { clashes } = mergeDraft(ceiling(2), draft);
  expect(clashes).toMatchObject([{ place: "$ a day, all runs", draft: "none", file: "2" }]);
  const settled = (file, keep) => mergeDraft(file, { ...draft, settle: { keep, ids: [clashes[0].id] } });
  expect(settled(ceiling(2), "draft")).toEqual({ merged: ceiling(null), clashes: [] });
  expect(settled(ceiling(2), "file")).toEqual({ merged: ceiling(2), clashes: [] });
  expect(settled(ceiling(1), "draft").clashes).toMatchObject([{ file: "1" }]);
});

test("an edit of a model that was removed by hand clashes", () => {
  const settings = edited((it) => Object.assign(it.models[0], { timeout_s: 1 }));
  const { clashes } = mergeDraft({ ...base, models: [base.models[1]] }, { base, settings });
  expect(clashes).toMatchObject([{ place: "Model “a”", draft: "changed", file: "removed" }]);
});

test("a new model can take the name that another had", () => {
  const settings = edited((it) => it.models.splice(0, 2, { ...it.models[0], id: "old" }, it.models[1], model("a")));
  const { merged } = mergeDraft(base, { base, settings, models: { old: { saved_as: "a" }, a: {} } });
  expect(merged.models.map(({ id }) => id)).toEqual(["old", "b", "a"]);
});

test("a server that is renamed does not replace one that was added by hand", () => {
  const file = edited((it) => Object.assign(it.mcp_servers, { bank: it.mcp_servers.office }));
  const settings = { ...base, mcp_servers: { bank: base.mcp_servers.office } };
  expect(() => mergeDraft(file, { base, settings, servers: { bank: { saved_as: "office" } } })).toThrow(
    "Two MCP servers are named “bank”.",
  );
});

test("faults are named by their fields, not by the file's keys", () => {
  const settings = { models: [{ ...model("Local"), max_output_tokens: 2 }], policy: { max_steps: 0 } };
  expect(() => checkedSettings(settings)).toThrow(
    "Model “Local”: Longest reply, in tokens must be at least 16; Model turns for each task must be at least 1.",
  );
});

test("saving keeps the programs and the earlier prices that the draft did not touch", () => {
  const programs = { triage: { command: "python3", args: [], pass_env: [] } };
  const earlier_prices = { old: { input_usd_per_million: 0, output_usd_per_million: 0 } };
  const settings = { ...base, terminal_approvals: !base.terminal_approvals };
  const { merged } = mergeDraft({ ...base, programs, earlier_prices }, { base, settings });
  expect(checkedSettings(merged)).toEqual({ ...settings, programs, earlier_prices });
});
