import type { ReactElement } from "react";
import type { TrustedPolicy } from "../../../engine/policy/budget/trusted-policy.ts";
import { type Editor, Group, NumberField, WordsField } from "./fields.tsx";

type Limit = Exclude<keyof TrustedPolicy, "allowed_tools">;

const REQUIRED: [Limit, string][] = [
  ["max_steps", "Model turns for each task"],
  ["max_tool_calls", "Tool calls for each task"],
  ["max_files_changed", "Files changed by each task"],
  ["max_working_seconds", "Seconds of work on each task"],
  ["request_expiry_minutes", "Minutes before a request expires"],
];
const OPTIONAL: [Limit, string][] = [
  ["max_tokens_per_run", "Tokens for each run"],
  ["max_tokens_per_day", "Tokens a day, all runs"],
  ["max_tokens_per_month", "Tokens a month, all runs"],
  ["max_cost_per_run_usd", "$ for each run"],
  ["max_cost_per_day_usd", "$ a day, all runs"],
  ["max_cost_per_month_usd", "$ a month, all runs"],
];

export function Ceilings({ value: policy, onChange }: Editor<TrustedPolicy>): ReactElement {
  const field = ([name, label]: [Limit, string], blank?: string): ReactElement => (
    <NumberField
      key={name}
      label={label}
      blank={blank}
      value={policy[name]}
      onChange={(limit) => onChange({ ...policy, [name]: limit })}
    />
  );
  return (
    <Group
      title="Trusted policy"
      about="Your own ceilings. A plan can ask for less, never for more. A change applies to runs that start after it."
    >
      <div className="fields">
        {REQUIRED.map((limit) => field(limit))}
        <WordsField
          label="The only tools allowed"
          blank="Any that a plan declares"
          value={policy.allowed_tools}
          onChange={(allowed_tools) => onChange({ ...policy, allowed_tools })}
        />
        {OPTIONAL.map((limit) => field(limit, "No limit"))}
      </div>
    </Group>
  );
}
