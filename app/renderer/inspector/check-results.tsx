import type { ReactElement } from "react";
import { checkText } from "../../../engine/goal/check-text.ts";
import type { CheckResult } from "../../../engine/goal/checks.ts";
import { Mark } from "../kit/marks.tsx";
import { numbered, Revealed, Section } from "../kit/text.tsx";

export function CheckResults({ checks }: { checks: CheckResult[] }): ReactElement | null {
  if (checks.length === 0) return null;
  return (
    <Section title="Checks">
      {numbered(checks).map(([key, { check, passed, reason }]) => (
        <div key={key} className="row">
          <Mark tone={passed ? "ok" : "failed"} />
          <span className="prose">
            {passed ? "Passed" : "Failed"}: <Revealed text={checkText(check)} />{" "}
            <span className="muted">
              (<Revealed text={reason} />)
            </span>
          </span>
        </div>
      ))}
    </Section>
  );
}
