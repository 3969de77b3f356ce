import { type ReactElement, type ReactNode, useState } from "react";
import { revealHidden } from "../../../engine/core/hidden-characters.ts";
import { Button, CopyButton } from "./controls.tsx";

const SHOWN_CHARS = 20_000;
const MOST_MARKS = 500;

/** Keys for a list that never reorders. */
export function numbered<Item>(items: readonly Item[]): [key: number, item: Item][] {
  return [...items.entries()];
}

/** Text from a model, a tool or a file, with anything invisible in it spelt out. */
export function Revealed({ text }: { text: string }): ReactNode {
  const shown = revealHidden(text);
  const parts = shown === text ? [] : shown.split(/(⟦U\+[0-9A-F]+⟧)/);
  if (parts.length === 0 || parts.length > MOST_MARKS) return shown;
  return numbered(parts).map(([key, part]) =>
    key % 2 === 0 ? (
      part
    ) : (
      <mark key={key} className="hidden-character">
        {part}
      </mark>
    ),
  );
}

export function Section({
  title,
  copy,
  children,
}: {
  title: string;
  copy?: string;
  children: ReactNode;
}): ReactElement {
  return (
    <section className="stack" style={{ gap: 4 }}>
      <div className="row" style={{ minHeight: 24 }}>
        <h3 className="grow">{title}</h3>
        {copy !== undefined && <CopyButton text={copy} what={title.toLowerCase()} />}
      </div>
      {children}
    </section>
  );
}

function DiffLines({ text }: { text: string }): ReactNode {
  return numbered(text.split("\n")).map(([key, line]) => (
    <div key={key} className={{ "+": "diff-add", "-": "diff-remove", "@": "muted" }[line.charAt(0)]}>
      <Revealed text={line || " "} />
    </div>
  ));
}

export function TextBlock({ text, diff = false }: { text: string; diff?: boolean }): ReactElement {
  const [whole, setWhole] = useState(false);
  const shown = whole ? text : text.slice(0, SHOWN_CHARS);
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it. */}
      <pre className="block" tabIndex={0}>
        {diff ? <DiffLines text={shown} /> : <Revealed text={shown} />}
      </pre>
      {shown.length < text.length && (
        <Button onClick={() => setWhole(true)}>
          Show the other {(text.length - shown.length).toLocaleString()} characters
        </Button>
      )}
    </>
  );
}

/** Nothing, when there is no text. */
export function TextSection({
  title,
  text,
  diff,
}: {
  title: string;
  text: string | null | undefined;
  diff?: boolean;
}): ReactNode {
  return text ? (
    <Section title={title} copy={text}>
      <TextBlock text={text} diff={diff} />
    </Section>
  ) : null;
}

export function TwoLines({
  first,
  second,
  warning,
}: {
  first: string;
  second: string;
  warning?: string;
}): ReactElement {
  return (
    <div className="grow">
      <div className="clip" style={{ fontWeight: 500 }} title={first}>
        <Revealed text={first} />
      </div>
      <div className="clip muted small" title={warning ? `${warning} · ${second}` : undefined}>
        {warning && <span className="toned tone-refused">{warning} · </span>}
        <Revealed text={second} />
      </div>
    </div>
  );
}
