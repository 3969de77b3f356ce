import { defineConfig } from "vite";

// A sandboxed preload script must be one CommonJS file.
export default defineConfig({
  build: {
    lib: { entry: "index.ts", formats: ["cjs"], fileName: () => "index.cjs" },
    rolldownOptions: { external: ["electron"] },
    outDir: "../../dist/app/preload",
    emptyOutDir: true,
  },
});
