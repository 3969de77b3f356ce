import * as fs from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { Halt } from "../../engine/core/halt.ts";
import { PACKAGED_COMMAND, RESOURCES } from "../../engine/core/own-command.ts";
import { PACKAGE_FILE } from "../../engine/core/version.ts";
import { isInside, realLocation } from "../../engine/workspace/paths.ts";
import type { CommandLineState } from "../shared/command-line.ts";

const COMMAND = PACKAGED_COMMAND ?? join(dirname(PACKAGE_FILE), "bin", "holdpoint.js");
const SHIM_MARK = "@rem Made by Holdpoint's Settings";

const onWindows = (): boolean => process.platform === "win32";
const fileName = (): string => (onWindows() ? "holdpoint.cmd" : "holdpoint");
const localAppData = (): string => process.env.LOCALAPPDATA ?? join(homedir(), "AppData", "Local");

export const pathFolders = (): string[] =>
  (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));

/** The command line's file, for a link or a crontab, which outlive this process. */
export function lastingCommand(resources = RESOURCES): string {
  // An AppImage is mounted afresh at each start, and macOS runs a downloaded app from a random place until it is moved.
  if (resources && /\/(\.mount_[^/]+|AppTranslocation)\//.test(resources))
    throw new Halt(
      "G6_E_INPUT_VALIDATION",
      "Holdpoint is running from a temporary place, so its command line goes when it quits.",
      "On macOS, move it to Applications. On Linux, install the deb, or unpack the AppImage with --appimage-extract.",
    );
  return COMMAND;
}

/** A folder of the person's own, so that no administrator is needed. Windows has its one on the PATH from the start. */
const linkPath = (): string =>
  onWindows()
    ? join(localAppData(), "Microsoft", "WindowsApps", fileName())
    : join(homedir(), ".local", "bin", fileName());

/** Windows lets few people make links. cmd.exe reads a script in an old code page, so the person's name is left out. */
function shim(): string {
  const local = isInside(localAppData(), COMMAND) ? localAppData() : "";
  const path = (local && "%LOCALAPPDATA%") + COMMAND.slice(local.length).replaceAll("%", "%%");
  return `${SHIM_MARK}\r\n@${PACKAGED_COMMAND ? "" : "node "}"${path}" %*\r\n`;
}

function runsOurs(path: string): boolean {
  if (!fs.statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  return realLocation(path) === realLocation(COMMAND) || (onWindows() && fs.readFileSync(path, "utf8") === shim());
}

/** Also one that another copy of Holdpoint made, or this one before it was moved. */
function isOurLink(path: string): boolean {
  const stats = fs.lstatSync(path);
  if (stats.isSymbolicLink()) return /(resources\/bin\/holdpoint|bin\/holdpoint\.js)$/i.test(fs.readlinkSync(path));
  return onWindows() && stats.isFile() && fs.readFileSync(path, "utf8").startsWith(SHIM_MARK);
}

export function commandLineState(): CommandLineState {
  const link = linkPath();
  const found = pathFolders()
    .map((folder) => join(folder, fileName()))
    .find((path) => fs.existsSync(path));
  const reachable = onWindows() || pathFolders().some((folder) => resolve(folder) === dirname(link));
  return {
    command: COMMAND,
    link,
    linked: fs.existsSync(link) && runsOurs(link),
    found: found ? { path: found, ours: runsOurs(found) } : null,
    path_line: reachable ? null : 'export PATH="$HOME/.local/bin:$PATH"',
  };
}

/** Makes or removes the link. It touches no other program's file, and no shell's settings. */
export function linkCommand(linked: boolean): CommandLineState {
  const [link, command] = [linkPath(), linked ? lastingCommand() : null];
  if (fs.lstatSync(link, { throwIfNoEntry: false })) {
    if (!isOurLink(link))
      throw new Halt("G6_E_INPUT_VALIDATION", `${link} is there already, and is not Holdpoint's.`, "Move it first.");
    fs.unlinkSync(link);
  }
  if (command) {
    fs.mkdirSync(dirname(link), { recursive: true });
    if (onWindows()) fs.writeFileSync(link, shim(), { flag: "wx" });
    else fs.symlinkSync(command, link);
  }
  return commandLineState();
}
