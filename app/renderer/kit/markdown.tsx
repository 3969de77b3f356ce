import type { ReactElement } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { revealInProse } from "../../../engine/core/hidden-characters.ts";

// Raw HTML is shown as text by the library. Links and images are shown as text here.
const INERT: Components = {
  a: ({ children, href }) => (
    <span>
      {children}
      {href && href !== children && <span className="muted"> ({href})</span>}
    </span>
  ),
  img: ({ alt }) => <span className="muted">[image not loaded{alt && `: ${alt}`}]</span>,
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
};

export default function Markdown({ text }: { text: string }): ReactElement {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={INERT}>
        {revealInProse(text)}
      </ReactMarkdown>
    </div>
  );
}
