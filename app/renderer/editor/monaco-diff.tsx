import "./editor.css";
import { type ReactElement, useEffect, useRef } from "react";
import { monaco } from "./monaco.ts";
import "monaco-editor/features/diffEditor/register";

const languageOf = (path: string): string =>
  /\.pyi?$/.test(path) ? "python" : /\.ya?ml$/.test(path) ? "yaml" : "plaintext";

export default function MonacoDiff({
  path,
  before,
  after,
}: {
  path: string;
  before: string;
  after: string;
}): ReactElement {
  const host = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = host.current;
    if (!element) return;
    const editor = monaco.editor.createDiffEditor(element, {
      readOnly: true,
      domReadOnly: true,
      automaticLayout: true,
      tabFocusMode: true,
      renderSideBySide: before !== "" && after !== "",
      ignoreTrimWhitespace: false,
      hideUnchangedRegions: { enabled: before !== after },
      renderOverviewRuler: false,
      renderGutterMenu: false,
      renderMarginRevertIcon: false,
      fontSize: 12,
      lineHeight: 18,
      fontFamily: getComputedStyle(element).getPropertyValue("--mono"),
      minimap: { enabled: false },
      scrollBeyondLastLine: false,
      lineNumbersMinChars: 3,
      wordWrap: "on",
      renderLineHighlight: "none",
      padding: { top: 8, bottom: 8 },
      scrollbar: { verticalScrollbarSize: 8 },
    });
    const original = monaco.editor.createModel(before, languageOf(path));
    const modified = monaco.editor.createModel(after, languageOf(path));
    const view = editor.createViewModel({ original, modified });
    editor.setModel(view);
    editor.getOriginalEditor().updateOptions({ ariaLabel: "Before" });
    editor.getModifiedEditor().updateOptions({ ariaLabel: "After" });
    return () => {
      editor.setModel(null);
      for (const each of [view, editor, original, modified]) each.dispose();
    };
  }, [path, before, after]);
  return <div ref={host} className="code-editor" />;
}
