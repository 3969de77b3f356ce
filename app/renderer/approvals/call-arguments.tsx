import "./approvals.css";
import type { ReactElement } from "react";
import { Revealed, TextBlock } from "../kit/text.tsx";

/** Text is shown as it is, and anything else as JSON. */
export function CallArguments({ args }: { args: Record<string, unknown> }): ReactElement {
  const entries = Object.entries(args);
  if (entries.length === 0 || entries.length > 50) return <TextBlock text={JSON.stringify(args, null, 2)} />;
  return (
    <dl className="arguments">
      {entries.map(([name, value]) => (
        <div key={name}>
          <dt>
            <Revealed text={name} />
          </dt>
          <dd>
            <TextBlock
              text={typeof value === "string" && value.trim() !== "" ? value : JSON.stringify(value, null, 2)}
            />
          </dd>
        </div>
      ))}
    </dl>
  );
}
