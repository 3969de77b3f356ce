import type { ReactElement } from "react";
import { plural } from "../../../engine/core/plural.ts";
import type { Rule } from "../../../engine/policy/gate/rule.ts";
import { useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { numbered, Revealed } from "../kit/text.tsx";
import { draftOf } from "../rules/draft.ts";
import { setEditing, useEditing } from "../rules/editing.ts";
import { RuleSentence } from "../rules/rule-sentence.tsx";
import { show } from "../shell/app-store.ts";

function review(rule: Rule): void {
  setEditing({ saved: null, draft: draftOf(rule), touched: true });
  show("rules");
}

/** Nothing is saved here. The editor shows what a rule would have done, and the person saves it there. */
export function Suggestions({ version }: { version: number }): ReactElement | null {
  const { value: suggestions = [] } = useQuery("suggestRules", undefined, version);
  const isEditing = useEditing(({ editing }) => editing?.touched);
  if (suggestions.length === 0) return null;
  return (
    <details className="card suggestions">
      <summary>
        <strong>{plural(suggestions.length, "suggested rule")} for what you keep approving</strong>
        <span className="muted">
          <Revealed text={` · ${suggestions.map(({ label }) => label.slice(0, 80)).join(" · ")}`} />
        </span>
      </summary>
      <ul aria-label="Suggested rules">
        {suggestions.flatMap(({ rules, approvals, example }) =>
          numbered(rules).map(([index, rule]) => {
            const passing = rules.length === 1 ? "this" : `these ${rules.length} rules`;
            const note = `You lately approved ${plural(approvals, "call")} that ${passing} would pass, such as ${example}`;
            return (
              <li key={JSON.stringify([rules, index])} className="row top">
                <RuleSentence rule={rule} note={note} />
                <Button
                  whyNot={isEditing && "Save or cancel the rule that is open under Rules first."}
                  onClick={() => review(rule)}
                >
                  Review rule…
                </Button>
              </li>
            );
          }),
        )}
      </ul>
    </details>
  );
}
