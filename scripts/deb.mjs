// Makes a deb of the unpacked Linux package, beside it. dpkg-deb needs no download, as electron-builder's fpm does.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { homepage } from "./homepage.ts";
import { ROOT } from "./run.mjs";

const FOR_ELECTRON = ["libgtk-3-0", "libnss3", "libgbm1", "libnotify4", "libsecret-1-0", "xdg-utils"];
// On Ubuntu 24.04 the old name is also provided by an OSS shim, which will not do.
const SOUND = "libasound2t64 | libasound2";
const FOR_THE_SANDBOX = ["python3 (>= 3.9)", "bubblewrap", "socat", "ripgrep"];

const unpacked = resolve(process.argv[2]);
const { name, version, description, author, desktopName } = JSON.parse(readFileSync(join(ROOT, "package.json")));
const output = (command, ...args) => execFileSync(command, args, { encoding: "utf8" }).trim();
const remote = spawnSync("git", ["remote", "get-url", "origin"], { cwd: ROOT, encoding: "utf8" }).stdout ?? "";
const page = homepage(process.env, remote);
if (!page) console.error("The deb has no homepage: HOLDPOINT_HOMEPAGE is not set, and no git remote gives one.");

process.umask(0o022);
const work = mkdtempSync(join(dirname(unpacked), "deb-"));
const tree = join(work, "tree");
function place(path) {
  mkdirSync(dirname(join(tree, path)), { recursive: true });
  return join(tree, path);
}

try {
  // Hard links, since the folder is large.
  output("cp", "-al", unpacked, place("opt/Holdpoint"));
  symlinkSync("/opt/Holdpoint/resources/bin/holdpoint", place("usr/bin/holdpoint"));
  for (const [from, to] of Object.entries({
    "packaging/deb/postinst": "DEBIAN/postinst",
    "packaging/deb/postrm": "DEBIAN/postrm",
    "packaging/deb/apparmor-profile": "usr/share/holdpoint/apparmor-profile",
    "packaging/deb/holdpoint.desktop": `usr/share/applications/${desktopName}`,
    "app/main/icons/app.png": "usr/share/icons/hicolor/512x512/apps/holdpoint.png",
    LICENSE: "usr/share/doc/holdpoint/copyright",
  }))
    cpSync(join(ROOT, from), place(to));
  // Whatever the umask of the checkout was, everyone reads the package and only root writes it.
  output("chmod", "-R", "u+w,go=rX", tree);
  const fields = {
    Package: name,
    Version: version.replace("-", "~"),
    Architecture: output("dpkg", "--print-architecture"),
    Maintainer: author,
    "Installed-Size": Number.parseInt(output("du", "-sk", tree), 10),
    Depends: [...FOR_ELECTRON, SOUND, ...FOR_THE_SANDBOX].join(", "),
    Recommends: "python3-venv, git",
    Section: "devel",
    Priority: "optional",
    ...(page && { Homepage: page }),
    Description: description,
  };
  const control = Object.entries(fields).map(([field, value]) => `${field}: ${value}\n`);
  writeFileSync(place("DEBIAN/control"), control.join(""));
  console.log(output("dpkg-deb", "--root-owner-group", "--build", tree, dirname(unpacked)));
} finally {
  rmSync(work, { recursive: true, force: true });
}
