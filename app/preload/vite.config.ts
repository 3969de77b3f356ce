import { defineConfig } from "vite";
import { CALLS } from "../shared/ipc.ts";

// The page must not choose openDropped's path, so index.ts exposes that call in its own way.
const pageCalls = Object.keys(CALLS).filter((name) => name !== "openDropped");

// A sandboxed preload script must be one CommonJS file.
export default defineConfig({
  // Only the names go in, which keeps zod and the schemas out.
  define: { PAGE_CALLS: JSON.stringify(pageCalls) },
  build: {
    lib: { entry: "index.ts", formats: ["cjs"], fileName: () => "index.cjs" },
    rolldownOptions: { external: ["electron"] },
    outDir: "../../dist/app/preload",
    emptyOutDir: true,
  },
});
