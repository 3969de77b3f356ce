import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { isInside } from "../paths.ts";
import { looksSecret } from "../secrets.ts";

/** What toolchains keep beside their programs. The rest of such a folder stays closed: ~/.cargo holds a token. */
const BESIDE = "bin lib lib64 libexec include share conf ssl versions version installs plugins pyenv.d tools".split(
  " ",
);
/** ~/.local/share and the like hold the person's data, and only these of it are a toolchain's. */
const BESIDE_IN_LOCAL = ["lib", "share/uv/python", "share/uv/tools", "share/pipx/venvs"];
/** What a version manager reads from the home folder, by the folder that it puts on the PATH. */
const IN_HOME: Record<string, string[]> = {
  ".cargo": [".rustup"],
  ".asdf": [".tool-versions"],
  mise: [".config/mise/config.toml"],
};
/** Programs here find the rest of themselves among the system's files, which are open anyway. */
const SYSTEM = /^\/(usr|s?bin|nix\/store|snap)(\/|$)/;

export interface Toolchains {
  read: string[];
  hide: string[];
}

function real(path: string): string | null {
  try {
    return realpathSync.native(path);
  } catch {
    return null;
  }
}

function listed(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

/** The folders of the person's PATH that no agent can write: neither relative ones nor those in these workspaces. */
export function trustedPath(workspaces: readonly string[]): string[] {
  return [...new Set((process.env.PATH ?? "").split(delimiter))].filter(
    (entry) =>
      isAbsolute(entry) && !workspaces.some((root) => [entry, real(entry)].some((at) => at && isInside(root, at))),
  );
}

function around(programs: string, home: string): string[] {
  const [name, prefix] = [basename(programs), dirname(programs)];
  if (name === ".bin") return [prefix];
  if (!["bin", "sbin", "shims"].includes(name) || prefix === home) return [programs];
  // Go compiles from its own sources, and a virtual environment is known by its pyvenv.cfg.
  if (["pkg/tool", "pyvenv.cfg"].some((sign) => existsSync(join(prefix, sign))))
    return [prefix, ...pythonBehind(prefix)];
  const beside = basename(prefix) === ".local" ? BESIDE_IN_LOCAL : BESIDE;
  const inHome = Object.hasOwn(IN_HOME, basename(prefix)) ? (IN_HOME[basename(prefix)] ?? []) : [];
  return [programs, ...beside.map((part) => join(prefix, part)), ...inHome.map((part) => join(home, part))];
}

/**
 * The Python that a virtual environment was made from. An agent can write the project's own, so what it names counts
 * only if it really is a Python, with its standard library.
 */
function pythonBehind(environment: string): string[] {
  const config = join(environment, "pyvenv.cfg");
  const isPlain = listed(environment).includes(config) && statSync(config, { throwIfNoEntry: false })?.isFile();
  const named = isPlain ? /^home\s*=\s*(\S.*)$/m.exec(readFileSync(config, "utf8").slice(0, 10_000))?.[1]?.trim() : "";
  const programs = [named, dirname(real(join(environment, "bin", "python")) ?? "/")];
  return programs.flatMap((folder) => {
    const prefix = folder && isAbsolute(folder) ? dirname(folder) : null;
    if (!prefix || SYSTEM.test(prefix) || !listed(join(prefix, "lib")).some((lib) => existsSync(join(lib, "os.py"))))
      return [];
    const parts = ["bin", "lib", "include", "ssl"].map((part) => join(prefix, part));
    // uv names a Python through a link, which is kept only as a whole.
    return real(prefix) === prefix ? parts : [prefix];
  });
}

/** What the programs on a PATH, and behind these virtual environments, need to read. It never opens a `closed` folder. */
export function toolchainsOf(path: string[], environments: string[], closed: string[]): Toolchains {
  const home = real(homedir()) ?? homedir();
  const folders = path.filter((entry) => !SYSTEM.test(real(entry) ?? "/usr") || entry.startsWith("/usr/local/"));
  const entries = folders.flatMap(listed);
  // Installers such as pipx and Homebrew put links on the PATH, and the programs elsewhere.
  const linkedTo = entries.map((entry) => dirname(real(entry) ?? "/")).filter((folder) => basename(folder) === "bin");
  const wanted = [
    ...[...new Set([...folders, ...linkedTo])].flatMap((folder) => around(folder, home)),
    ...environments.flatMap(pythonBehind),
  ];
  const read = wanted.flatMap((named) => {
    const at = real(named);
    return at === null || SYSTEM.test(at) || [home, ...closed].some((folder) => isInside(at, folder))
      ? []
      : [named, at];
  });
  const isOpen = (entry: string): boolean => read.some((folder) => isInside(folder, entry));
  const isKeyFile = (entry: string): boolean =>
    looksSecret(basename(entry)) && ((statSync(entry, { throwIfNoEntry: false })?.mode ?? 0) & 0o111) === 0;
  return { read: [...new Set(read)], hide: entries.filter((entry) => isKeyFile(entry) && isOpen(entry)) };
}
