// Joins the main process's services, and the libraries that they load at once into one file. Loading them as some 250 files delays the window.
import { join } from "node:path";
import { build } from "vite";
import { ROOT } from "./run.mjs";

const MAIN = join(ROOT, "dist/app/main");
/** Not bundled: these find files by their own location, or define classes that must exist only once. */
const LEFT_IN_PLACE = /(^|\/)(halt|version|own-command|python-source|confinement|window|main\/ipc|thread)\.js$/;

await build({
  configFile: false,
  logLevel: "warn",
  ssr: { noExternal: ["zod", "yaml", "@marcbachmann/cel-js", "unbash", "picomatch"] },
  build: {
    ssr: join(MAIN, "services.js"),
    outDir: MAIN,
    emptyOutDir: false,
    rolldownOptions: {
      external: (id, importer) => id === "electron" || (LEFT_IN_PLACE.test(id) && !importer?.includes("node_modules")),
      makeAbsoluteExternalsRelative: true,
      output: { chunkFileNames: "services-[name].js" },
    },
  },
});
