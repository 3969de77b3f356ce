import { defineConfig } from "vite";
import { CALLS } from "../shared/ipc.ts";

// The page must not choose the path of what is dropped, so index.ts exposes those calls in its own way.
const pageCalls = Object.keys(CALLS).filter((name) => name !== "openDropped" && name !== "sortDropped");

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
