import type { ReactElement } from "react";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { receiptLines } from "../../../engine/ledger/folds/wording.ts";
import { Explained } from "../kit/marks.tsx";
import { numbered, Revealed, Section } from "../kit/text.tsx";
import { Answer } from "./answer.tsx";

/** How the run ended: its last answer, or the reason and what the kill was seen to do. */
export function Ending({ view: { finished, nodes } }: { view: RunView }): ReactElement | null {
  if (!finished) return null;
  const last = Object.values(nodes).findLast((node) => node.finished);
  const showsAnswer = last?.finished?.code === finished.code && last.finished.output !== "";
  const lines = finished.receipt ? receiptLines(finished.receipt) : [];
  return (
    <>
      {showsAnswer ? (
        <Answer node={last} />
      ) : (
        <Explained
          why={finished}
          tone={finished.status === "draft" ? "neutral" : finished.code === "G6_E_PARKED" ? "waiting" : "failed"}
        />
      )}
      {showsAnswer && finished.status === "draft" && <p className="muted small">{finished.message}</p>}
      {finished.receipt && (
        <Section title="Kill receipt" copy={lines.join("\n")}>
          {numbered(lines).map(([key, line]) => (
            <p key={key} className="prose">
              <Revealed text={line} />
            </p>
          ))}
        </Section>
      )}
    </>
  );
}
