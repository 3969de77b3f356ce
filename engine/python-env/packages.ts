// Packages are known by their files alone. An agent may have written the environment, so none of it is run.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { plainName } from "./change.ts";

export interface Package {
  name: string;
  version: string;
  /** The installed packages that depend on it. Read only in Holdpoint's own environment. */
  needed_by: string[];
}

const RECORD = /^(\w[\w.]*)-(\d[\w.+!]*?)(?:-py[\d.]+)?\.(?:dist|egg)-info$/;
const MOST_PACKAGES = 5000;

const entries = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

/** Leaves out what only an extra or some systems need. */
async function needsOf(record: string): Promise<string[]> {
  const metadata = await readFile(join(record, "METADATA"), "utf8").catch(() => "");
  return [...metadata.matchAll(/^Requires-Dist: *([\w.-]+)(.*)/gm)].flatMap(([, name = "", rest = ""]) =>
    /extra|platform|os_name/.test(rest) ? [] : [plainName(name)],
  );
}

export async function packagesIn(folder: string, { own }: { own: boolean }): Promise<Package[]> {
  const python = (await entries(join(folder, "lib"))).findLast((name) => /^(python|pypy)3/.test(name));
  const site = python ? join(folder, "lib", python, "site-packages") : join(folder, "Lib", "site-packages");
  const records = (await entries(site)).filter((entry) => entry.endsWith("-info")).slice(0, MOST_PACKAGES);
  const found: { name: string; version: string; needs: string[] }[] = [];
  for (const record of records) {
    const [, name, version] = RECORD.exec(record) ?? [];
    if (name && version)
      found.push({ name: plainName(name), version, needs: own ? await needsOf(join(site, record)) : [] });
  }
  found.sort((a, b) => (a.name < b.name ? -1 : 1));
  const needing = found.filter(({ needs }) => needs.length > 0);
  return found.map(({ name, version }) => ({
    name,
    version,
    needed_by: needing.filter(({ needs }) => needs.includes(name)).map((other) => other.name),
  }));
}
