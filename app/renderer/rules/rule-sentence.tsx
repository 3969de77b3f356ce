import type { ReactElement } from "react";
import type { Tone } from "../../../engine/ledger/folds/describe.ts";
import type { Verdict } from "../../../engine/policy/gate/decision.ts";
import type { Action, Rule } from "../../../engine/policy/gate/rule.ts";
import { describeRule } from "../../../engine/policy/gate/rule-words.ts";
import { Mark, Notice } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";

export const VERDICT_TONES: Record<Verdict, Tone> = { run: "ok", hold: "waiting", refused: "refused" };
const ACTION_TONES: Record<Action, Tone> = { pass: "ok", hold: "waiting", refuse: "refused" };

/** What a rule does, in words. They are shown whole even when it has a name, since a name can say anything. */
export function RuleSentence({ rule, note }: { rule: Rule; note?: string }): ReactElement {
  return (
    <div className="row top grow">
      <Mark tone={ACTION_TONES[rule.action]} />
      <div className="grow prose">
        {rule.name && (
          <div style={{ fontWeight: 600 }}>
            <Revealed text={rule.name} />
          </div>
        )}
        <Revealed text={`${describeRule(rule)}.`} />
        {note && (
          <div className="muted small">
            <Revealed text={note} />
          </div>
        )}
      </div>
    </div>
  );
}

export function TooWide({ rule }: { rule: Rule | null }): ReactElement | null {
  if (!rule || rule.tool || rule.command || rule.path || rule.folder || rule.when) return null;
  return <Notice tone="waiting">This rule names nothing, so it applies to every call.</Notice>;
}
