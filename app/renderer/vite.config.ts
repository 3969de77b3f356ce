import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

/** All of the engine that the page may import at run time. Types leave no trace, and so are free. */
const PURE =
  /\/engine\/(ledger\/folds\/.*|goal\/(subtree|check-text)|policy\/(budget\/gauge|gate\/effects|approvals\/edited-arguments|stop\/state)|core\/(hidden-characters|document\/problem)|sandbox\/rules|models\/presets)\.ts$/;

const onlyPureEngineCode: Plugin = {
  name: "only-pure-engine-code",
  transform(_code, id) {
    const fromProject = id.replace(new URL("../..", import.meta.url).pathname, "/");
    if (fromProject.startsWith("/engine/") && !PURE.test(fromProject))
      this.error(`The page may import only types and pure folds, not ${fromProject}.`);
  },
};

export default defineConfig({
  plugins: [react(), onlyPureEngineCode],
  worker: { format: "es" },
  build: {
    outDir: "../../dist/app/renderer",
    emptyOutDir: true,
    target: "chrome140",
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 5000,
    modulePreload: { polyfill: false },
  },
});
