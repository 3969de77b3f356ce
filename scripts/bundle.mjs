// Joins each compiled program and the libraries that it starts with into a few files, in place. Loaded one by one,
// their hundreds of files take longer than most commands' work. The library's exports stay file for file.
import { readdirSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, dirname, join, relative } from "node:path";
import { build } from "rolldown";
import { notices } from "./notices.ts";
import { ROOT } from "./run.mjs";

const DIST = join(ROOT, "dist");
const JOINED =
  /^(zod|yaml|@marcbachmann\/cel-js|unbash|picomatch|jsonc-parser|birpc|cross-spawn|stubborn-fs|ajv|ajv-formats)(\/|$)/;
const LICENCES = notices(join(DIST, "engine"));
/** The main process has loaded these before its services, and their classes must exist only once. */
const SHARED_WITH_MAIN = /^(\.\/(window|ipc)|.*\/halt)\.js$/;

/** A module that finds files by its own place goes on finding them from the folder of the bundle. */
function keepPlace(folder) {
  return {
    name: "keep-place",
    transform: {
      filter: { id: /\/(dist|node_modules)\//, code: "import.meta.url" },
      handler(code, id) {
        const path = JSON.stringify(`./${relative(folder, id).replaceAll("\\", "/")}`);
        return code.replaceAll("import.meta.url", `new URL(${path}, import.meta.url).href`);
      },
    },
  };
}

function bundle(entry, shared) {
  const input = join(DIST, entry);
  const dir = dirname(input);
  return build({
    input,
    platform: "node",
    // The "main" of jsonc-parser hides its imports from a bundler.
    resolve: { mainFields: ["module", "main"] },
    plugins: [keepPlace(dir), LICENCES],
    external(id, importer, resolved) {
      if (isBuiltin(id)) return true;
      if (resolved || !importer?.startsWith(DIST)) return false;
      return id.startsWith(".") ? Boolean(shared?.test(id)) : !JOINED.test(id);
    },
    makeAbsoluteExternalsRelative: true,
    output: { dir, chunkFileNames: `${basename(entry, ".js")}.[name].js` },
  });
}

const threads = readdirSync(join(DIST, "engine"), { recursive: true }).filter((path) => path.endsWith("worker.js"));
await Promise.all([
  ...threads.map((path) => bundle(join("engine", path))),
  bundle("app/cli/main.js"),
  bundle("app/main/services.js", SHARED_WITH_MAIN),
]);
