import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT, run, succeeds } from "./run.mjs";
import { requirePackages } from "./system-packages.mjs";

/** The Python of a virtual environment that holds these requirements. The product itself needs none of them. */
export function pythonTools(requirements = "requirements-dev.txt", name = "venv") {
  const folder = join(ROOT, ".cache", name);
  const python = join(folder, process.platform === "win32" ? "Scripts/python.exe" : "bin/python");
  const wanted = readFileSync(join(ROOT, requirements), "utf8");
  const stamp = join(folder, "installed.txt");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return python;
  const base =
    process.env.HOLDPOINT_PYTHON || process.env.G6_PYTHON || (succeeds("python3", "--version") ? "python3" : "python");
  if (!succeeds(base, "-c", "import ensurepip")) requirePackages("Python's venv module is missing.", ["python3-venv"]);
  console.error(`Installing ${requirements} in .cache/${name}.`);
  run(base, ["-m", "venv", folder]);
  run(python, ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", requirements]);
  writeFileSync(stamp, wanted);
  return python;
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) console.log(pythonTools());
