import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Everything below a folder, by its path in latin1, which can spell any name: its kind, its mode and its bytes. */
export function diskOf(
  root: string,
  from = "",
  found: Record<string, string> = Object.create(null),
): Record<string, string> {
  for (const name of readdirSync(Buffer.from(`${root}/${from}`, "latin1"), "latin1")) {
    const path = from + name;
    const real = Buffer.from(`${root}/${path}`, "latin1");
    const stats = lstatSync(real);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) found[path] = `link ${readlinkSync(real, "latin1")}`;
    else found[path] = stats.isFile() ? `file ${mode} ${readFileSync(real, "latin1")}` : `folder ${mode}`;
    if (stats.isDirectory()) diskOf(root, `${path}/`, found);
  }
  return found;
}
