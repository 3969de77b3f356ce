import { type ReactElement, useState } from "react";
import { allowedImports } from "../../../engine/sandbox/rules.ts";
import { useQuery } from "../bridge.ts";
import { Code, Violations } from "../editor/code.tsx";
import { Checkbox } from "../kit/controls.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Explained, Notice } from "../kit/marks.tsx";
import { Panes } from "../kit/panes.tsx";
import { Section } from "../kit/text.tsx";
import { useDebounced } from "../kit/time.ts";

export function Scratch({ code, onChange }: { code: string; onChange(code: string): void }): ReactElement {
  const [extended, setExtended] = useState(false);
  const syntax = extended ? "extended" : "default";
  const { value: violations, failure } = useQuery("screenCode", { code: useDebounced(code, 120), syntax });
  const editor = (
    <div className="fill">
      <Code label="Scratch Python" language="python" text={code} onChange={onChange} spans={violations} />
    </div>
  );
  const verdict = (
    <div className="fill">
      <Scroller label="What the screen says">
        <div className="padded stack loose">
          <Checkbox label="Extended syntax" checked={extended} onChange={setExtended} />
          {failure ? (
            <Explained why={failure} />
          ) : violations?.length === 0 ? (
            <Notice tone="ok">The screen accepts this. Nothing here is run.</Notice>
          ) : (
            <Violations violations={violations ?? []} />
          )}
          <Section title="Allowed imports">
            <p className="muted">{allowedImports(syntax).join(", ")}</p>
          </Section>
        </div>
      </Scroller>
    </div>
  );
  return (
    <Panes
      name="scratch"
      panes={[
        { id: "editor", min: 300, content: editor },
        { id: "verdict", size: "38%", min: 240, content: verdict },
      ]}
    />
  );
}
