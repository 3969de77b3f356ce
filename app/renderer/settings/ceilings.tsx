import type { ReactElement } from "react";
import type { TrustedPolicy } from "../../../engine/policy/budget/trusted-policy.ts";
import { LABELS } from "../../shared/setting-labels.ts";
import type { NumberKind } from "../kit/numbers.ts";
import { type Editor, Group, NumberField, WordsField } from "./fields.tsx";

type Limit = Exclude<keyof TrustedPolicy, "allowed_tools">;

const REQUIRED: [Limit, NumberKind][] = [
  ["max_steps", "whole"],
  ["max_tool_calls", "whole"],
  ["max_files_changed", "whole"],
  ["max_working_seconds", "amount"],
  ["request_expiry_minutes", "amount"],
];
const OPTIONAL: [Limit, NumberKind][] = [
  ["max_tokens_per_run", "whole"],
  ["max_tokens_per_day", "whole"],
  ["max_tokens_per_month", "whole"],
  ["max_cost_per_run_usd", "money"],
  ["max_cost_per_day_usd", "money"],
  ["max_cost_per_month_usd", "money"],
];

export function Ceilings({ value: policy, onChange }: Editor<TrustedPolicy>): ReactElement {
  const field = ([name, kind]: [Limit, NumberKind], blank?: string): ReactElement => (
    <NumberField
      key={name}
      label={LABELS.policy[name]}
      kind={kind}
      blank={blank}
      value={policy[name]}
      onChange={(limit) => onChange({ ...policy, [name]: limit })}
    />
  );
  return (
    <Group
      title="Trusted policy"
      about="Your own ceilings. A plan gets more only if you allow it, for one run. A change applies to runs that start after it."
    >
      <div className="fields">
        {REQUIRED.map((limit) => field(limit))}
        <WordsField
          label={LABELS.policy.allowed_tools}
          blank="Any that a plan declares"
          value={policy.allowed_tools}
          onChange={(allowed_tools) => onChange({ ...policy, allowed_tools })}
        />
        {OPTIONAL.map((limit) => field(limit, "No limit"))}
      </div>
    </Group>
  );
}
