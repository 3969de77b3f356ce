import { nameFault } from "../../sandbox/rules.ts";

/** `inputs` with further files, each under a variable's name that is made from its own. */
export function withInputs(inputs: Record<string, string>, paths: readonly string[]): Record<string, string> {
  const named = new Map(Object.entries(inputs));
  for (const path of paths) {
    if ([...named.values()].includes(path)) continue;
    const stem = (path.split(/[\\/]/).at(-1) ?? "")
      .replace(/(?<=.)\.[^.]*$/, "")
      .normalize("NFKC")
      .toLowerCase();
    const word = stem.replace(/[^\p{L}\p{Nd}]+/gu, "_").replace(/^_|_$/g, "");
    // A batch gives the input `item`.
    const base = [word, `file_${word}`].find((name) => word && name !== "item" && !nameFault(name)) ?? "file";
    let name = base;
    for (let copy = 2; named.has(name); copy++) name = `${base}_${copy}`;
    named.set(name, path);
  }
  return Object.fromEntries(named);
}
