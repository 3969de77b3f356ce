import "./editor.css";
import { lazy, type ReactElement, Suspense } from "react";
import type { Violation } from "../../../engine/sandbox/types.ts";
import { Mark } from "../kit/marks.tsx";
import { numbered, Revealed } from "../kit/text.tsx";

const MonacoEditor = lazy(() => import("./monaco-editor.tsx"));

export interface EditorProps {
  label: string;
  language: "python" | "yaml";
  text: string;
  spans?: readonly { line: number; column: number; end_line?: number; end_column?: number; message: string }[];
  /** Without it, the text is read-only and as tall as it needs. */
  onChange?(text: string): void;
  /** Each new object moves the cursor there. */
  reveal?: { line: number; column: number };
}

/** Monaco is loaded on first use. Until then the text is shown plainly. */
export function Code(props: EditorProps): ReactElement {
  return (
    <Suspense
      fallback={<pre className={props.onChange ? "code-editor padded" : "block"}>{props.text.slice(0, 5000)}</pre>}
    >
      <MonacoEditor {...props} />
    </Suspense>
  );
}

export function Violations({ violations }: { violations: readonly Violation[] }): ReactElement {
  return (
    <ul className="stack violations">
      {numbered(violations).map(([key, { line, message, alternative }]) => (
        <li key={key}>
          <Mark tone="refused" />
          <div>
            <strong>Line {line}:</strong> <Revealed text={message} />
            <div className="muted">{alternative}</div>
          </div>
        </li>
      ))}
    </ul>
  );
}
