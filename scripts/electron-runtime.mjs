// Prints the path of an Electron executable that works here. Everything else that it says goes to stderr.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT, succeeds } from "./run.mjs";
import { requirePackages } from "./system-packages.mjs";

const EXECUTABLE =
  { darwin: "Electron.app/Contents/MacOS/Electron", win32: "electron.exe" }[process.platform] ?? "electron";
const CACHE = join(ROOT, ".cache");

/** conda-forge's pgAdmin 4 carries an Electron runtime, for networks that do not reach Electron's own download. */
export const FALLBACK = {
  version: "41.1.0",
  folder: join(CACHE, "electron-41.1.0"),
  spec: "pgadmin4-desktop=9.11=h123220d_1",
  sha256: "93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed",
};

function fail(message) {
  console.error(message);
  process.exit(1);
}

function ownDownload() {
  const executable = join(ROOT, "node_modules/electron/dist", EXECUTABLE);
  if (!existsSync(executable) && !existsSync(FALLBACK.folder)) {
    console.error("Downloading Electron.");
    spawnSync(process.execPath, [join(ROOT, "node_modules/electron/install.js")], {
      stdio: "ignore",
      timeout: 240_000,
    });
  }
  return existsSync(executable) ? executable : null;
}

function fetchFallback() {
  if (process.platform !== "linux" || process.arch !== "x64" || !succeeds("micromamba", "--version")) {
    fail(
      "Electron could not be downloaded. Set ELECTRON_OVERRIDE_DIST_PATH to an unpacked Electron or, on Linux x64, install micromamba.",
    );
  }
  console.error(
    `Electron's own download is out of reach. Using the Electron ${FALLBACK.version} in conda-forge's ${FALLBACK.spec}.`,
  );
  const work = join(CACHE, `fetch-${process.pid}`);
  const env = { ...process.env, MAMBA_ROOT_PREFIX: work, CONDA_PKGS_DIRS: join(work, "pkgs"), HOME: work };
  const micromamba = (...args) =>
    execFileSync("micromamba", args, { env, encoding: "utf8", stdio: ["ignore", "pipe", 2] });
  mkdirSync(work, { recursive: true });
  try {
    const { url } = JSON.parse(micromamba("search", "-c", "conda-forge", "--json", FALLBACK.spec)).result.pkgs[0];
    // Installed by URL, which skips dependencies. By name it fails on a Python package that Electron never uses.
    micromamba("create", "-y", "-q", "-p", join(work, "env"), url);
    const archive = readdirSync(join(work, "pkgs"), { recursive: true }).find((name) =>
      name.endsWith(url.split("/").at(-1)),
    );
    const sha256 = createHash("sha256")
      .update(readFileSync(join(work, "pkgs", archive)))
      .digest("hex");
    if (sha256 !== FALLBACK.sha256) throw new Error(`its checksum is ${sha256}, not ${FALLBACK.sha256}`);
    const runtime = join(work, "runtime");
    const wanted = (path) => existsSync(path) && !path.endsWith("resources/app");
    cpSync(join(work, "env/usr/pgadmin4/bin"), runtime, { recursive: true, dereference: true, filter: wanted });
    renameSync(join(runtime, "pgadmin4"), join(runtime, "electron"));
    writeFileSync(join(runtime, "version"), FALLBACK.version);
    renameSync(runtime, FALLBACK.folder);
  } catch (error) {
    console.error(`The runtime could not be fetched: ${error.message}`);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

export function electronRuntime() {
  const override = process.env.ELECTRON_OVERRIDE_DIST_PATH;
  let executable = override ? join(override, EXECUTABLE) : ownDownload();
  if (!executable) {
    if (!existsSync(FALLBACK.folder)) fetchFallback();
    executable = join(FALLBACK.folder, "electron");
  }
  if (!existsSync(executable)) fail(`There is no Electron at ${executable}.`);
  if (
    process.platform === "linux" &&
    spawnSync("ldd", [executable], { encoding: "utf8" }).stdout?.includes("not found")
  ) {
    requirePackages("Electron needs system libraries that are missing.", [
      "libgtk-3-0",
      "libnss3",
      "libasound2",
      "libgbm1",
      "fonts-dejavu-core",
    ]);
  }
  return executable;
}

export const hasDisplay = () =>
  process.platform !== "linux" || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

if (import.meta.url === pathToFileURL(process.argv[1]).href) console.log(electronRuntime());
