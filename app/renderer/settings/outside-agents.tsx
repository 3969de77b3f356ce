import { Trash2 } from "lucide-react";
import type { ReactElement } from "react";
import type { OutsideRule } from "../../../engine/policy/gate/rule.ts";
import type { OutsideSettings } from "../../../engine/settings/schema.ts";
import { LABELS } from "../../shared/setting-labels.ts";
import { Button, Select } from "../kit/controls.tsx";
import { numbered } from "../kit/text.tsx";
import { type Editor, Group, NumberField, WordsField } from "./fields.tsx";

const ACTIONS = [
  ["pass", "Let it pass"],
  ["hold", "Hold it for me"],
  ["refuse", "Refuse it"],
] as const;

export function OutsideAgents({ value: outside, onChange }: Editor<OutsideSettings>): ReactElement {
  const set = (change: Partial<OutsideSettings>): void => onChange({ ...outside, ...change });
  const row = (rule: OutsideRule, index: number): ReactElement => {
    const update = (change: Partial<OutsideRule>): void =>
      set({ rules: outside.rules.with(index, { ...rule, ...change }) });
    const text = (key: "tool" | "argument" | "pattern", placeholder: string): ReactElement => (
      <input
        className="input grow"
        aria-label={`Rule ${index + 1}: ${key}`}
        placeholder={placeholder}
        value={rule[key] ?? ""}
        onChange={({ target }) => update({ [key]: target.value || undefined })}
      />
    );
    return (
      <div key={index} className="row">
        {text("tool", "Tool, such as Bash")}
        {text("argument", "Argument, such as command")}
        {text("pattern", "Pattern, such as git status*")}
        <Select
          aria-label={`Rule ${index + 1}: action`}
          value={rule.action}
          options={ACTIONS}
          onChange={(action) => update({ action })}
        />
        <Button
          look="quiet"
          icon={Trash2}
          aria-label={`Remove rule ${index + 1}`}
          onClick={() => set({ rules: outside.rules.toSpliced(index, 1) })}
        />
      </div>
    );
  };
  return (
    <Group
      title="Outside agents"
      about="For calls seen through the hook or the proxy. They follow the Rules screen, as every agent does. Of the older rules here, the first that matches counts as one more rule, and the strictest wins."
    >
      {numbered(outside.rules).map(([index, rule]) => row(rule, index))}
      <div>
        <Button onClick={() => set({ rules: [...outside.rules, { tool: "", action: "hold" }] })}>
          Add an older rule
        </Button>
      </div>
      <div className="fields">
        <NumberField
          label={LABELS.outside.max_calls}
          blank="No limit"
          value={outside.max_calls}
          onChange={(max_calls) => set({ max_calls })}
        />
        <NumberField
          label={LABELS.outside.max_seconds}
          kind="amount"
          blank="No limit"
          value={outside.max_seconds}
          onChange={(max_seconds) => set({ max_seconds })}
        />
        <NumberField
          label={LABELS.outside.idle_minutes}
          kind="amount"
          value={outside.idle_minutes}
          onChange={(minutes) => set({ idle_minutes: minutes ?? 0 })}
        />
        <WordsField
          label={LABELS.outside.trusted_servers}
          blank="None"
          value={outside.trusted_servers}
          onChange={(trusted_servers) => set({ trusted_servers })}
        />
      </div>
    </Group>
  );
}
