import type { ReactElement } from "react";
import { plural } from "../../../engine/core/plural.ts";
import { VERDICT_WORDS } from "../../../engine/ledger/folds/wording.ts";
import type { Rehearsal } from "../../../engine/policy/gate/replay.ts";
import type { RuleChange } from "../../shared/rules.ts";
import { useQuery } from "../bridge.ts";
import { Fault } from "../kit/controls.tsx";
import { numbered, Revealed, Section } from "../kit/text.tsx";
import { useDebounced, when } from "../kit/time.ts";
import { VERDICT_TONES } from "./rule-sentence.tsx";

const TYPING_MS = 300;

function headlines({ changed_to: to, held_before, held_after }: Rehearsal): string[] {
  const allWereHeld = held_before - held_after + to.hold - to.refused >= to.run;
  const were = `${to.run === 1 ? "was" : "were"} held${allWereHeld ? "" : " or refused"}`;
  return [
    to.run > 0 && `Would pass ${plural(to.run, "call")} that ${were}.`,
    to.hold > 0 && `Would hold ${plural(to.hold, "more call")} for you.`,
    to.refused > 0 && `Would refuse ${plural(to.refused, "more call")}.`,
  ].filter((line) => line !== false);
}

function Result({ rehearsal }: { rehearsal: Rehearsal }): ReactElement {
  const { calls, changed, changes, unknown, held_before, held_after } = rehearsal;
  if (calls === 0) return <p className="muted">No call has been recorded yet, so there is nothing to try it on.</p>;
  return (
    <>
      <div role="status">
        <strong>{headlines(rehearsal).join(" ") || "Would change nothing."}</strong>
        <p className="muted small">
          You would be asked about {held_after.toLocaleString("en-US")} of {plural(calls, "recorded call")}
          {held_after !== held_before &&
            `, ${held_after > held_before ? "up" : "down"} from ${held_before.toLocaleString("en-US")}`}
          .{unknown > 0 && ` Not known for ${plural(unknown, "call")}, recorded without a fact that a rule needs.`}
        </p>
      </div>
      {changed > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls.
        <ul className="changed-calls small" aria-label="Calls that would change" tabIndex={0}>
          {numbered(changes).map(([key, { tool, arguments: args, before, after, at }]) => (
            <li key={key}>
              <div className="row">
                <span className="grow clip" style={{ fontWeight: 500 }}>
                  <Revealed text={tool} />
                </span>
                <span className="muted numeric" title={when(at)}>
                  {VERDICT_WORDS[before]} →{" "}
                  <span className={`toned tone-${VERDICT_TONES[after]}`}>{VERDICT_WORDS[after]}</span>
                </span>
              </div>
              <div className="clip muted" title={args}>
                <Revealed text={args} />
              </div>
            </li>
          ))}
          {changes.length < changed && (
            <li className="muted">And {plural(changed - changes.length, "earlier call")}.</li>
          )}
        </ul>
      )}
    </>
  );
}

/** What a change would have done to the calls on record. Null stands for a draft that is at fault. */
export function Rehearsed({ change }: { change: RuleChange | null }): ReactElement {
  const typed = JSON.stringify(change);
  const settled = useDebounced(typed, TYPING_MS);
  const { value, failure, current } = useQuery("rehearseRules", settled === typed ? change : null);
  const shown = (): ReactElement => {
    if (!change) return <p className="muted">Shown once the rule is complete.</p>;
    if (current && failure) return <Fault>{failure.message}</Fault>;
    return current && value ? <Result rehearsal={value} /> : <p className="muted">Rehearsing…</p>;
  };
  return <Section title="In recorded runs">{shown()}</Section>;
}
