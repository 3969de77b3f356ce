// electron-builder calls this before it signs. Node cannot see into the app's archive, so the command line and the
// sandbox's helper get a copy beside it. Electron goes on reading the archive, whose integrity a fuse checks.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { extractFile, listPackage, statFile } from "@electron/asar";
import { ROOT } from "./run.mjs";

const ONLY_FOR_THE_WINDOW = /^dist.app.(main|preload|renderer)\b/;

export default function afterPack({ appOutDir, packager, electronPlatformName }) {
  const resources = packager.getResourcesDir(appOutDir);
  const archive = join(resources, "app.asar");
  for (const name of listPackage(archive).map((path) => path.slice(1))) {
    const entry = statFile(archive, name);
    if (entry.files || entry.unpacked || ONLY_FOR_THE_WINDOW.test(name)) continue;
    const copy = join(`${archive}.unpacked`, name);
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, extractFile(archive, name), { mode: entry.executable ? 0o755 : 0o644 });
  }
  const launcher = join("bin", electronPlatformName === "win32" ? "holdpoint.cmd" : "holdpoint");
  cpSync(join(ROOT, "packaging", launcher), join(resources, launcher));
}
