import { FileInput, TriangleAlert } from "lucide-react";
import type { ReactElement } from "react";
import { originLines } from "../../../engine/ledger/folds/provenance.ts";
import type { ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { Mark } from "../kit/marks.tsx";
import { numbered, Revealed } from "../kit/text.tsx";
import { goToRun } from "../run/run-store.ts";

/** More would push the arguments themselves out of sight. */
const UNFOLDED = 3;
const VALUE_CHARS = 120;

/** Where the addresses in a held call came from. `brief` leaves out the text around each. */
export function Origins({ request, brief }: { request: ApprovalRequest; brief?: boolean }): ReactElement | null {
  const items = numbered(originLines(request)).map(([key, { warns, value, words, result }]) => (
    <div key={key} className="row top origin" data-warns={warns}>
      <Mark tone={warns ? "failed" : "neutral"} icon={warns ? TriangleAlert : FileInput} />
      <div className="grow">
        <p className="prose">
          <code>
            <Revealed text={value.length > VALUE_CHARS ? `${value.slice(0, VALUE_CHARS)}…` : value} />
          </code>{" "}
          <Revealed text={words} />{" "}
          {result && (
            <button type="button" className="link" onClick={() => goToRun(result.run_id, result.seq)}>
              <Revealed text={result.what} />
            </button>
          )}
        </p>
        {result && !brief && (
          <p className="muted small prose origin-excerpt">
            “…
            <Revealed text={result.excerpt} />
            …”
          </p>
        )}
      </div>
    </div>
  ));
  if (items.length === 0) return null;
  return (
    <section className="stack" style={{ gap: 4 }} aria-label="Where its addresses came from">
      {items.slice(0, UNFOLDED)}
      {items.length > UNFOLDED && (
        <details>
          <summary className="small">{items.length - UNFOLDED} more</summary>
          {items.slice(UNFOLDED)}
        </details>
      )}
    </section>
  );
}
