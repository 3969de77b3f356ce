import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isUnshipped } from "./layout.ts";
import { isCode, parseImports, type WrittenImport } from "./parse-imports.ts";

/** What an import leads to. It is unknown for a computed name, an absolute path, an alias or a URL. */
export type Target = { kind: "file"; path: string } | { kind: "package"; name: string } | { kind: "unknown" };

export interface Import extends WrittenImport {
  target: Target;
}

export interface SourceFile {
  path: string;
  imports: Import[];
  syntaxError?: string;
}

const fromRoot = (root: string, file: string): string => relative(root, file).replaceAll(sep, "/");

/** The file that TypeScript or Vite would pick, with links followed. A missing one is judged by its path. */
function fileAt(written: string): string {
  const stem = written.replace(/\.jsx?$/, "");
  const candidates = [written, ...[".ts", ".tsx", "/index.ts", "/index.tsx"].map((ending) => stem + ending)];
  const file = candidates.find((path) => existsSync(path) && statSync(path).isFile());
  return file ? realpathSync(file) : written;
}

function targetOf(root: string, importer: string, specifier: string | null): Target {
  if (specifier === null) return { kind: "unknown" };
  if (/^\.\.?($|[/\\])/.test(specifier)) {
    // As a URL, because that is how Node reads it: escapes count, and a query does not.
    const written = fileURLToPath(new URL(specifier, pathToFileURL(importer)));
    return { kind: "file", path: fromRoot(root, fileAt(written)) };
  }
  if (specifier.startsWith("node:") || isBuiltin(specifier))
    return { kind: "package", name: `node:${specifier.replace(/^node:/, "")}` };
  const name = /^(@[\w.-]+\/)?\w[\w.-]*(?=$|[/?])/.exec(specifier)?.[0];
  return name && !specifier.split(/[/\\]/).includes("..") ? { kind: "package", name } : { kind: "unknown" };
}

function readSource(root: string, path: string): SourceFile {
  if (!isCode(path)) return { path, imports: [] };
  const file = join(root, path);
  try {
    const written = parseImports(path, readFileSync(file, "utf8"));
    return { path, imports: written.map((one) => ({ ...one, target: targetOf(root, file, one.specifier) })) };
  } catch (error) {
    return { path, imports: [], syntaxError: error instanceof Error ? error.message : String(error) };
  }
}

/** Every shipped file under engine/ and app/, by its path. */
export function readTree(folder: string): Map<string, SourceFile> {
  const root = realpathSync(folder);
  const paths = ["engine", "app"]
    .filter((top) => existsSync(join(root, top)))
    .flatMap((top) => readdirSync(join(root, top), { recursive: true, withFileTypes: true }))
    // File managers and editors leave hidden files about.
    .filter((entry) => !entry.isDirectory() && (isCode(entry.name) || !entry.name.startsWith(".")))
    .map((entry) => fromRoot(root, join(entry.parentPath, entry.name)))
    .filter((path) => !isUnshipped(path));
  return new Map(paths.sort().map((path) => [path, readSource(root, path)]));
}
