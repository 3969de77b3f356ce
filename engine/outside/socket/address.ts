import { lstatSync, mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const PROTOCOL_VERSION = 1;
export const SOCKET_LIMITS = {
  message_chars: 4_000_000,
  messages_per_second: 2000,
  connections: 128,
  open_runs: 64,
  waiting_requests: 64,
};

/** macOS allows a socket's path 104 bytes, and Linux 108. */
const LONGEST_SOCKET_PATH = 100;

/** FNV-1a. It only has to tell data folders apart, and loading node:crypto would slow every hook call. */
function shortName(home: string): string {
  const hash = [...Buffer.from(home)].reduce(
    (sum, byte) => BigInt.asUintN(64, (sum ^ BigInt(byte)) * 0x100000001b3n),
    0xcbf29ce484222325n,
  );
  return `holdpoint-${hash.toString(16)}`;
}

/** The standby serves the hook while the app is closed. */
export type Listener = "app" | "standby";

export function socketAddress(home: string, listener: Listener = "app"): string {
  const suffix = listener === "app" ? "" : "2";
  if (process.platform === "win32") return `\\\\.\\pipe\\${shortName(home)}${suffix}`;
  const inHome = join(home, "door", "socket");
  const fits = Buffer.byteLength(inHome) <= LONGEST_SOCKET_PATH;
  return (fits ? inHome : join(tmpdir(), shortName(home), "socket")) + suffix;
}

/** Both sides check that the socket's folder is this user's alone, so that nobody else can listen or call there. */
export function requirePrivateFolder(address: string, { create }: { create: boolean }): void {
  if (process.platform === "win32") return;
  const folder = dirname(address);
  if (create) mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || (stats.mode & 0o077) !== 0) {
    throw new Error(`${folder} must be a folder that only you can open (chmod 700)`);
  }
}
