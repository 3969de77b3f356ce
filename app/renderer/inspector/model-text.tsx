import "./inspector.css";
import { Download } from "lucide-react";
import { lazy, type ReactElement, type ReactNode, Suspense, useEffect, useState } from "react";
import { create } from "zustand";
import { revealInProse } from "../../../engine/core/hidden-characters.ts";
import { call } from "../bridge.ts";
import { Button, CopyButton } from "../kit/controls.tsx";
import { Contained } from "../kit/layout.tsx";
import { numbered, Revealed } from "../kit/text.tsx";
import { toast } from "../shell/app-store.ts";
import type { Forms } from "./text-forms.ts";

const Markdown = lazy(() => import("../kit/markdown.tsx"));

const SHOWN_CHARS = 20_000;
const SHOWN_CELLS = 5000;
const NAMES = { written: "As written", markdown: "Markdown", json: "JSON", table: "Table" };
type Form = keyof typeof NAMES;

/** The latest choice outlives its pane, as an answer moves from one to another when its run ends. */
const useChoice = create<{ text: string; form: Form }>(() => ({ text: "", form: "written" }));

function Written({ text }: { text: string }): ReactElement {
  const [whole, setWhole] = useState(false);
  const shown = whole ? text : text.slice(0, SHOWN_CHARS).toWellFormed();
  return (
    <>
      <pre className="block written">{revealInProse(shown.replaceAll("\r\n", "\n"))}</pre>
      {shown.length < text.length && (
        <Button onClick={() => setWhole(true)}>
          Show the other {(text.length - shown.length).toLocaleString()} characters
        </Button>
      )}
    </>
  );
}

function Table({ table: [names = [], ...rows] }: { table: string[][] }): ReactElement {
  const shown = rows.slice(0, Math.ceil(SHOWN_CELLS / names.length));
  const cells = (Cell: "th" | "td", row: string[]): ReactNode =>
    numbered(row).map(([key, text]) => (
      <Cell key={key}>
        <Revealed text={text} />
      </Cell>
    ));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
    <div className="answer-table" tabIndex={0}>
      <table className="table">
        <thead>
          <tr>{cells("th", names)}</tr>
        </thead>
        <tbody>
          {numbered(shown).map(([key, row]) => (
            <tr key={key}>{cells("td", row)}</tr>
          ))}
        </tbody>
      </table>
      {shown.length < rows.length && (
        <p className="muted small">
          The first {shown.length.toLocaleString()} of {rows.length.toLocaleString()} rows. Save it to see them all.
        </p>
      )}
    </div>
  );
}

function useForms(text: string): Forms | undefined {
  const [known, setKnown] = useState<{ text: string; forms: Forms }>();
  useEffect(() => {
    void import("./text-forms.ts").then(({ formsOf }) => setKnown({ text, forms: formsOf(text) }));
  }, [text]);
  return known?.text === text ? known.forms : undefined;
}

/** An answer or a reply, exactly as written until the person asks for another form. Copy and Save as give the text itself. */
export function ModelText({ title, text }: { title: string; text: string }): ReactElement {
  const forms = useForms(text);
  const choice = useChoice();
  const form = choice.text === text ? choice.form : "written";
  const offered = (Object.keys(NAMES) as Form[]).filter((each) => each === "written" || forms?.[each]);
  const save = async (): Promise<void> => {
    const file = await call("saveAnswer", { text, extension: forms?.extension ?? "txt" });
    if (file) toast("ok", `Saved ${file}`);
  };
  const written = <Written text={text} />;
  return (
    <section className="stack" style={{ gap: 4 }}>
      <div className="row wrap" style={{ gap: "0 4px" }}>
        <h3 style={{ marginRight: "auto" }}>{title}</h3>
        <div className="row tight">
          {offered.length > 1 && (
            <div className="forms">
              {offered.map((each) => (
                <button
                  key={each}
                  type="button"
                  aria-pressed={each === form}
                  onClick={() => useChoice.setState({ text, form: each })}
                >
                  {NAMES[each]}
                </button>
              ))}
            </div>
          )}
          <CopyButton text={text} what={title.toLowerCase()} />
          <Button look="quiet" icon={Download} aria-label="Save as…" onClick={save} />
        </div>
      </div>
      {form === "markdown" ? (
        <Contained key={text} fallback={written}>
          <Suspense fallback={written}>
            <div className="card" style={{ padding: 12 }}>
              <Markdown text={text} />
            </div>
          </Suspense>
        </Contained>
      ) : form === "json" && forms?.json ? (
        <Written text={forms.json} />
      ) : form === "table" && forms?.table ? (
        <Table table={forms.table} />
      ) : (
        written
      )}
    </section>
  );
}
