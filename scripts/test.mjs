import { onScreen } from "./on-screen.mjs";
import { pythonTools } from "./python-tools.mjs";
import { run, succeeds, tool } from "./run.mjs";
import { requirePackages } from "./system-packages.mjs";

pythonTools();
if (
  process.platform === "linux" &&
  ![
    ["bwrap", "--version"],
    ["socat", "-V"],
    ["rg", "--version"],
    ["git", "--version"],
  ].every((line) => succeeds(...line))
)
  requirePackages("Confined commands need programs that are missing.", ["bubblewrap", "socat", "ripgrep", "git"]);
// The system's own Python, because packages are tried by a user who cannot read one in root's home.
const FOR_THE_DESKTOP = ["dbus-daemon", "dbus-send", "gnome-keyring-daemon", "xdotool", "Xvfb", "/usr/bin/python3"];
if (process.platform === "linux" && !succeeds("which", ...FOR_THE_DESKTOP))
  requirePackages("The desktop's and the packages' tests need programs that are missing.", [
    "dbus",
    "gnome-keyring",
    "libsecret-1-0",
    "xdotool",
    "xvfb",
    "python3",
  ]);
run(process.execPath, ["scripts/build.mjs"]);
run(...tool("vitest", "vitest", "run"));
onScreen(...tool("@playwright/test", "playwright", "test"));
