import { type ReactElement, useEffect, useRef } from "react";
import type { EditorProps } from "./code.tsx";
import { monaco } from "./monaco.ts";

const LINE_HEIGHT = 18;
const PADDING = 8;
const TALLEST = 420;

export default function MonacoEditor({ label, language, text, spans, onChange, reveal }: EditorProps): ReactElement {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<monaco.editor.IStandaloneCodeEditor>(null);
  const changed = useRef(onChange);
  changed.current = onChange;
  const readOnly = onChange === undefined;

  useEffect(() => {
    const element = host.current;
    if (!element) return;
    const created = monaco.editor.create(element, {
      language,
      readOnly,
      domReadOnly: readOnly,
      ariaLabel: label,
      automaticLayout: true,
      tabFocusMode: readOnly,
      fontSize: 12,
      lineHeight: LINE_HEIGHT,
      fontFamily: getComputedStyle(element).getPropertyValue("--mono"),
      tabSize: language === "yaml" ? 2 : 4,
      minimap: { enabled: false },
      scrollBeyondLastLine: false,
      overviewRulerLanes: 0,
      lineNumbersMinChars: 3,
      folding: !readOnly,
      wordWrap: "on",
      wordBasedSuggestions: "off",
      renderLineHighlight: "none",
      fixedOverflowWidgets: true,
      renderValidationDecorations: "on",
      renderFinalNewline: "on",
      quickSuggestions: { other: true, strings: true },
      unicodeHighlight: { ambiguousCharacters: readOnly },
      padding: { top: PADDING, bottom: PADDING },
      scrollbar: { alwaysConsumeMouseWheel: false, verticalScrollbarSize: 8 },
    });
    editor.current = created;
    if (language === "yaml" && !readOnly) void import("./plan-completion.ts");
    created.onDidChangeModelContent(({ isFlush }) => isFlush || changed.current?.(created.getValue()));
    if (readOnly)
      created.onDidContentSizeChange(({ contentHeight }) =>
        element.style.setProperty("height", `${Math.min(TALLEST, contentHeight)}px`),
      );
    return () => created.dispose();
  }, [label, language, readOnly]);

  useEffect(() => {
    if (editor.current?.getValue() !== text) editor.current?.setValue(text);
  }, [text]);

  useEffect(() => {
    const model = editor.current?.getModel();
    if (!model || !spans) return;
    const marked = spans.map(({ line, column, end_line = line, end_column = Number.MAX_SAFE_INTEGER, message }) => {
      return {
        ...model.validateRange(new monaco.Range(line, column, end_line, end_column)),
        message,
        severity: monaco.MarkerSeverity.Error,
      };
    });
    monaco.editor.setModelMarkers(model, "holdpoint", marked);
    const options = { className: "marked-span", linesDecorationsClassName: "marked-line" };
    const decorations = editor.current?.createDecorationsCollection(marked.map((range) => ({ range, options })));
    return () => {
      decorations?.clear();
      if (!model.isDisposed()) monaco.editor.setModelMarkers(model, "holdpoint", []);
    };
  }, [spans]);

  useEffect(() => {
    if (!reveal) return;
    editor.current?.setPosition({ lineNumber: reveal.line, column: reveal.column });
    editor.current?.revealLineInCenter(reveal.line);
    editor.current?.focus();
  }, [reveal]);

  return <div ref={host} className={readOnly ? "code-view" : "code-editor"} />;
}
