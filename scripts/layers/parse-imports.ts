import { type ESTree, parseSync, Visitor } from "vite";

export interface WrittenImport {
  /** Null when it is computed at run time. */
  specifier: string | null;
  line: number;
  /** True for `import type`. It is false for `import { type T }`, which still loads the module. */
  typeOnly: boolean;
  /** Null when the whole module is taken. */
  names: string[] | null;
}

export const isCode = (path: string): boolean => /\.[cm]?[jt]sx?$/.test(path);

const LOADERS = /^((module\.|globalThis\.)?require|(process\.)?getBuiltinModule|createRequire\(.*\))$/s;

function textOf(node: ESTree.Node | undefined): string | null {
  if (node?.type === "Literal" && typeof node.value === "string") return node.value;
  if (node?.type === "TemplateLiteral" && node.expressions.length === 0) return node.quasis[0]?.value.cooked ?? null;
  return null;
}

const nameOf = (node: ESTree.ModuleExportName): string => (node.type === "Literal" ? node.value : node.name);

/** Every way in which a file names another module. Throws if the file does not parse. */
export function parseImports(path: string, code: string): WrittenImport[] {
  const { program, comments, errors } = parseSync(path, code, { preserveParens: false });
  if (errors[0]) throw new Error(errors[0].message);
  const found: WrittenImport[] = [];
  const add = (at: ESTree.Span, specifier: string | null, typeOnly = false, names: string[] | null = null): void => {
    const line = code.slice(0, at.start).split("\n").length;
    // The default export of Electron and of Node's modules is the whole module.
    found.push({ specifier, line, typeOnly, names: names?.includes("default") ? null : names });
  };
  const sourceOf = ({ start, end }: ESTree.Span): string => code.slice(start, end);

  new Visitor({
    ImportDeclaration(node) {
      const names = node.specifiers.map((one) => (one.type === "ImportSpecifier" ? nameOf(one.imported) : "default"));
      add(node, node.source.value, node.importKind === "type", names);
    },
    ExportNamedDeclaration(node) {
      const names = node.specifiers.map(({ local }) => nameOf(local));
      if (node.source) add(node, node.source.value, node.exportKind === "type", names);
    },
    ExportAllDeclaration: (node) => add(node, node.source.value, node.exportKind === "type"),
    ImportExpression: (node) => add(node, textOf(node.source)),
    TSImportType: (node) => add(node, node.source.value, true),
    TSExternalModuleReference: (node) => add(node, node.expression.value),
    TSModuleDeclaration(node) {
      if (node.id.type === "Literal") add(node, node.id.value, true);
    },
    CallExpression(node) {
      const callee = sourceOf(node.callee);
      if (LOADERS.test(callee)) add(node, textOf(node.arguments[0]));
      if (callee === "import.meta.glob") add(node, null);
    },
    // A worker's script is loaded by its address.
    NewExpression(node) {
      const [first, base] = node.arguments;
      const address = textOf(first);
      if (address && isCode(address) && base && sourceOf(base) === "import.meta.url")
        add(node, address.startsWith(".") ? address : `./${address}`);
    },
  }).visit(program);

  for (const comment of comments) {
    const [, kind, target] = /^\/\s*<reference\s+(path|types)=["'](.+?)["']/.exec(comment.value) ?? [];
    if (target) add(comment, kind === "path" ? `./${target}` : target, true);
  }
  return found;
}
