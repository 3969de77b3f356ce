import { expect, test } from "vitest";
import { Settings } from "../../engine/settings/schema.ts";
import { mergeDraft } from "./settings-draft.ts";

const saved = Settings.parse({
  rules: [{ tool: "a", action: "hold" }],
  accepted_plan_rules: { "/plan.yaml": "digest" },
  mcp_servers: { office: { command: "office", once_by: { pay: ["invoice"], send: ["to"] } } },
});
const stale = { command: "other", once_by: { pay: ["old"] } };

test("a stale draft changes no rule, no acceptance and no once_by", () => {
  const settings = { rules: [], accepted_plan_rules: {}, terminal_approvals: false, mcp_servers: { office: stale } };
  expect(mergeDraft(saved, { settings })).toEqual({
    rules: saved.rules,
    accepted_plan_rules: saved.accepted_plan_rules,
    terminal_approvals: false,
    mcp_servers: { office: { command: "other", once_by: { pay: ["invoice"], send: ["to"] } } },
  });
});

test("once_by follows a renamed server, with only the edited tools changed", () => {
  const servers = { bank: { saved_as: "office", once_by: { send: [], refund: ["id"] } } };
  expect(mergeDraft(saved, { settings: { mcp_servers: { bank: stale } }, servers }).mcp_servers).toEqual({
    bank: { command: "other", once_by: { pay: ["invoice"], refund: ["id"] } },
  });
});
