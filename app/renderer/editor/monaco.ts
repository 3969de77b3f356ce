import * as monaco from "monaco-editor/editor";
import EditorWorker from "monaco-editor/editor/editor.worker?worker";
// features/suggest/register leaves this out.
import "monaco-editor/editor/contrib/suggest/browser/suggestController";
import "monaco-editor/features/bracketMatching/register";
import "monaco-editor/features/clipboard/register";
import "monaco-editor/features/codicon/register";
import "monaco-editor/features/comment/register";
import "monaco-editor/features/find/register";
import "monaco-editor/features/folding/register";
import "monaco-editor/features/hover/register";
import "monaco-editor/features/linesOperations/register";
import "monaco-editor/features/snippet/register";
import "monaco-editor/features/toggleTabFocusMode/register";
import "monaco-editor/features/unicodeHighlighter/register";
import "monaco-editor/features/wordOperations/register";
import "monaco-editor/languages/definitions/python/register";
import "monaco-editor/languages/definitions/yaml/register";

// By default its worker starts from a blob, which the content security policy refuses.
self.MonacoEnvironment = { getWorker: () => new EditorWorker() };

monaco.editor.defineTheme("light", {
  base: "vs",
  inherit: true,
  rules: [
    { token: "number", foreground: "0a6b47" },
    { token: "type", foreground: "0b6470" },
  ],
  colors: { "editor.background": "#f6f7f9", "editorLineNumber.foreground": "#565e6c" },
});
monaco.editor.defineTheme("dark", {
  base: "vs-dark",
  inherit: true,
  rules: [{ token: "comment", foreground: "86b373" }],
  colors: { "editor.background": "#1c1f26", "editorLineNumber.foreground": "#a3abb9" },
});
const dark = matchMedia("(prefers-color-scheme: dark)");
const followSystem = (): void => monaco.editor.setTheme(dark.matches ? "dark" : "light");
dark.addEventListener("change", followSystem);
followSystem();

export { monaco };
