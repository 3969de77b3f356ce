import { execFile } from "node:child_process";
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "./launch-app.ts";

export const HOMEPAGE = "https://example.org/holdpoint";

/** As variables, so that they reach the npm which npm starts to build a git dependency. All share npm's one cache. */
const QUICK_NPM = { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };

export async function output(command: string, args: string[], cwd = ROOT, env = {}): Promise<string> {
  const options = { cwd, env: { ...process.env, ...QUICK_NPM, ...env }, maxBuffer: 2 ** 26 };
  return (await promisify(execFile)(command, args, options)).stdout;
}

async function desktopPackage(folder: string) {
  const env = { HOLDPOINT_HOMEPAGE: HOMEPAGE, DPKG_DEB_COMPRESSOR_TYPE: "none", XDG_CACHE_HOME: join(folder, "cache") };
  await output(process.execPath, ["scripts/package.mjs", "--dir", `-c.directories.output=${folder}`], ROOT, env);
  const unpacked = join(folder, process.arch === "x64" ? "linux-unpacked" : `linux-${process.arch}-unpacked`);
  return { unpacked, makeDeb: () => output(process.execPath, ["scripts/deb.mjs", unpacked], ROOT, env) };
}

async function gitUrl(repository: string): Promise<string> {
  for (const file of (await output("git", ["ls-files", "-co", "--exclude-standard", "-z"])).split("\0"))
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(repository, file));
  // npm installs every development tool before it builds, which takes minutes. The copy keeps those that the build uses.
  const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const tools = Object.entries(manifest.devDependencies).filter(([name]) =>
    /^(typescript$|rolldown$|@types\/)/.test(name),
  );
  writeFileSync(
    join(repository, "package.json"),
    JSON.stringify({ ...manifest, devDependencies: Object.fromEntries(tools) }),
  );
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  for (const args of [["init"], ["add", "."], [...identity, "commit", "-m", "A copy"]])
    await output("git", args, repository);
  return `git+file://${repository}`;
}

/** One project with both, as `holdpoint` and `from-git`, so that their dependencies are installed once. */
async function npmProject(folder: string): Promise<string> {
  const project = join(folder, "project");
  mkdirSync(project);
  // The engine is built already, and building it again would pull it from under the other package.
  const [{ filename }] = JSON.parse(
    await output("npm", ["pack", "--json", "--ignore-scripts", "--pack-destination", folder]),
  );
  const dependencies = {
    holdpoint: `file:../${filename}`,
    "from-git": await gitUrl(join(folder, "repository")),
    "@types/node": JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).devDependencies["@types/node"],
  };
  writeFileSync(join(project, "package.json"), JSON.stringify({ type: "module", dependencies }));
  await output("npm", ["install"], project);
  return project;
}

/** Starts to build every package, side by side, where any account can read them. */
export function buildPackages() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "holdpoint-packages-")));
  chmodSync(folder, 0o755);
  const [desktop, project] = [desktopPackage(folder), npmProject(folder)];
  const settled = Promise.allSettled([desktop, project]);
  return { folder, desktop, project, remove: () => settled.then(() => rmSync(folder, { recursive: true })) };
}
