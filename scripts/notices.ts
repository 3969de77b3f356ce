import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "rolldown";

const PACKAGE_FOLDER = /^[^\0]*\/node_modules\/(@[^/]+\/)?[^/]+/;

function noticeOf(folder: string): string {
  const read = (name: string): string => readFileSync(join(folder, name), "utf8").trim();
  const { name, version, license } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|(thirdparty)?notice)/i.test(file));
  return [`${name} ${version} (${license})`, ...texts.map(read)].join("\n\n");
}

/** Bundled libraries leave their licences behind, which ask to be shipped. One plugin may serve several bundles. */
export function notices(folder: string): Plugin {
  const libraries = new Set<string>();
  return {
    name: "notices",
    renderChunk(_code, { moduleIds }) {
      for (const id of moduleIds) {
        const [library] = PACKAGE_FOLDER.exec(id.replaceAll("\\", "/")) ?? [];
        if (library) libraries.add(library);
      }
    },
    writeBundle() {
      const texts = [...libraries].sort().map(noticeOf);
      writeFileSync(join(folder, "THIRD-PARTY.txt"), `${texts.join(`\n\n${"=".repeat(80)}\n\n`)}\n`);
    },
  };
}
