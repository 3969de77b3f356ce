import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { electronRuntime, hasDisplay } from "./electron-runtime.mjs";
import { ROOT, run, succeeds } from "./run.mjs";

if (!hasDisplay()) {
  console.error(
    "There is no display here, so the window cannot open.\nTo see the guided example in this terminal, run: npm run demo",
  );
  process.exit(1);
}
const electron = electronRuntime();
const isRoot = process.getuid?.() === 0;
if (
  process.platform === "linux" &&
  !isRoot &&
  succeeds("unshare", "--version") &&
  !succeeds("unshare", "--user", "--map-root-user", "true")
) {
  const helper = join(dirname(electron), "chrome-sandbox");
  const stats = statSync(helper, { throwIfNoEntry: false });
  if (stats?.uid !== 0 || (stats.mode & 0o4000) === 0) {
    console.error(
      `This system gives programs no user namespaces, so Chromium's sandbox needs its helper. Run:\n\n  sudo chown root "${helper}" && sudo chmod 4755 "${helper}"\n`,
    );
    process.exit(1);
  }
}
run(process.execPath, ["scripts/build.mjs"]);
// Chromium refuses to start as root with its sandbox on.
const flags = isRoot ? ["--no-sandbox"] : [];
const { ELECTRON_RUN_AS_NODE: _setByEditors, ...env } = process.env;
run(electron, [ROOT, ...flags, ...process.argv.slice(2)], { cwd: process.env.INIT_CWD, env });
