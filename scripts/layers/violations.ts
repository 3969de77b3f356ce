import {
  FRAMEWORKS,
  folderOf,
  isPureForPage,
  isUnshipped,
  MAY_COMPUTE_IMPORTS,
  NATIVE_PACKAGES,
  OWN_PACKAGE,
  PURE_FOR_GOAL,
  RESERVED_EXPORTS,
  rowOf,
} from "./layout.ts";
import { type Import, readTree, type SourceFile } from "./read-tree.ts";

export interface Violation {
  path: string;
  line: number;
  message: string;
}

/** Says what is wrong with an import in the file at `path`, if anything is. */
type Rule = (path: string, imported: Import) => string | null;

const checkable: Rule = (path, { target }) =>
  target.kind === "unknown" && !MAY_COMPUTE_IMPORTS.includes(path)
    ? "This cannot be checked. Write a relative path or a package's name, as a plain string."
    : null;

const inOrder: Rule = (path, { target }) => {
  if (target.kind === "package" && target.name === OWN_PACKAGE)
    return "The package's own name leads to dist/. Import the source file.";
  if (target.kind !== "file") return null;
  if (isUnshipped(target.path) || rowOf(target.path) < 0) return `${target.path} is not source in any layer.`;
  const [from, to] = [folderOf(path), folderOf(target.path)];
  return from === to || rowOf(to) < rowOf(from) ? null : `${from} may not import from ${to}.`;
};

const frameworksInPlace: Rule = (path, { target }) => {
  const framework = FRAMEWORKS.find(({ packages }) => target.kind === "package" && packages.test(target.name));
  if (!framework || framework.onlyIn.includes(folderOf(path))) return null;
  return `Only ${framework.onlyIn.join(" and ")} may import ${framework.name}.`;
};

const noReservedExport: Rule = (path, { target, names, typeOnly }) => {
  if (target.kind !== "package") return null;
  for (const { from, name, onlyIn, why } of RESERVED_EXPORTS) {
    if (from !== target.name || onlyIn.includes(path)) continue;
    if (names?.includes(name)) return `${name} may not be imported here: ${why}.`;
    if (!names && !typeOnly) return `Import from ${from} by name, because the whole module includes ${name}.`;
  }
  return null;
};

const pureForGoal: Rule = (_path, { target }) =>
  target.kind === "package" && !PURE_FOR_GOAL.includes(target.name)
    ? "engine/goal is pure, and this package is not in PURE_FOR_GOAL."
    : null;

const fitForPage: Rule = (path, { target, typeOnly }) => {
  if (target.kind === "file")
    return !typeOnly && target.path.startsWith("engine/") && !isPureForPage(target.path)
      ? "The page may load only the engine modules in PURE_FOR_PAGE. For types, use `import type`."
      : null;
  if (target.kind !== "package" || (typeOnly && folderOf(path) !== "app/renderer")) return null;
  return target.name.startsWith("node:") || NATIVE_PACKAGES.includes(target.name) ? "The page has no Node." : null;
};

/** The files that `starts` picks and all that they lead to, each with the start that led to it. */
function reached(
  tree: Map<string, SourceFile>,
  starts: (path: string) => boolean,
  follows: (path: string, imported: Import) => boolean,
): Map<string, string> {
  const found = new Map([...tree.keys()].filter(starts).map((path) => [path, path]));
  // A Map's loop also visits what is added during it.
  for (const [path, start] of found)
    for (const imported of tree.get(path)?.imports ?? []) {
      const { target } = imported;
      if (target.kind === "file" && !found.has(target.path) && follows(target.path, imported))
        found.set(target.path, start);
    }
  return found;
}

/** Holds the files in `scope` to a rule. */
function within(scope: Map<string, string>, rule: Rule): Rule {
  return (path, imported) => {
    const start = scope.get(path);
    const message = start ? rule(path, imported) : null;
    return message && start !== path ? `${message} (Reached from ${start}.)` : message;
  };
}

/** Everything under `root` that breaks the layout, with one message for each import. */
export function violations(root: string): Violation[] {
  const tree = readTree(root);
  const goal = reached(
    tree,
    (path) => folderOf(path) === "engine/goal",
    (path) => folderOf(path) === "engine/core",
  );
  const page = reached(
    tree,
    (path) => folderOf(path) === "app/renderer" || isPureForPage(path),
    (path, { typeOnly }) => !typeOnly && folderOf(path) === "app/shared",
  );
  const everywhere = [checkable, inOrder, frameworksInPlace, noReservedExport];
  const rules = [...everywhere, within(goal, pureForGoal), within(page, fitForPage)];

  return [...tree.values()].flatMap(({ path, imports, syntaxError }) => {
    if (rowOf(path) < 0) return [{ path, line: 1, message: "This file is in no folder that LAYERS lists." }];
    if (syntaxError) return [{ path, line: 1, message: `Its imports cannot be read: ${syntaxError}` }];
    return imports.flatMap((imported) => {
      const message = rules.map((rule) => rule(path, imported)).find(Boolean);
      const what = imported.specifier ?? "a computed import";
      return message ? [{ path, line: imported.line, message: `${what}: ${message}` }] : [];
    });
  });
}
