import { join, relative } from "node:path";
import react from "@vitejs/plugin-react";
import { defineConfig, normalizePath, type Plugin } from "vite";
import { isPureForPage } from "../../scripts/layers/layout.ts";
import { notices } from "../../scripts/notices.ts";

const ROOT = join(import.meta.dirname, "..", "..");
const OUT = join(ROOT, "dist/app/renderer");
const licences = notices(OUT);

/** Lint checks the imports as written. This holds what is really bundled to the same list. */
const onlyPureEngineCode: Plugin = {
  name: "only-pure-engine-code",
  transform(_code, id) {
    const path = normalizePath(relative(ROOT, id));
    if (path.startsWith("engine/") && !isPureForPage(path))
      this.error(`The page may import only types and the modules in PURE_FOR_PAGE, not ${path}.`);
  },
};

export default defineConfig({
  plugins: [react(), onlyPureEngineCode, licences],
  // monaco-yaml's worker imports this by the path that it had before Monaco 0.56.
  resolve: { alias: { "monaco-editor/esm/vs/editor/editor.worker.js": "monaco-editor/editor/editor.worker" } },
  worker: { format: "es", plugins: () => [licences] },
  build: {
    outDir: OUT,
    emptyOutDir: true,
    target: "chrome140",
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 5000,
    modulePreload: { polyfill: false },
    // Each file is served by the main process, which at the start is busy loading the engine.
    rolldownOptions: { output: { codeSplitting: { groups: [{ name: "first-screen", tags: ["$initial"] }] } } },
  },
});
