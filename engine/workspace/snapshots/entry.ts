import { isUtf8 } from "node:buffer";
import { lstatSync, type Stats } from "node:fs";

/** One name in a folder, as a snapshot saw it. */
export interface Entry {
  name: string;
  /** `git` is a whole `.git`. `other` is a socket, a pipe or a device. */
  kind: "file" | "link" | "folder" | "git" | "other";
  mode: number;
  size: number;
  ino: number;
  mtime: number;
  ctime: number;
  /** Of a file's bytes, or of a folder's entries. Absent when those are not kept, as for a person's `.git`. */
  hash?: string;
  target?: string;
  /** It was read so soon after a change that another could leave its times as they are. */
  fresh?: true;
}

/** What is at a path. Null is nothing. */
export type State = Entry | null;

/** Bytes that are not UTF-8 become lone surrogates, so that every name can be spelt and found again. */
export function nameOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return String.fromCharCode(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : 0xdc00 + byte)));
}

export function onDisk(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  const bytesOf = (char: string): Buffer =>
    char.isWellFormed() ? Buffer.from(char) : Buffer.of(char.charCodeAt(0) - 0xdc00);
  return Buffer.concat(Array.from(path, bytesOf));
}

export const statsAt = (path: string): Stats | undefined => lstatSync(onDisk(path), { throwIfNoEntry: false });

export const below = (folder: string, name: string): string => (folder === "" ? name : `${folder}/${name}`);

/** The folders that lead to a path from the workspace, outermost first. */
export function foldersAbove(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

export const isGitName = (name: string): boolean => name.length === 4 && name.toLowerCase() === ".git";

export function matchesStats({ ino, size, mtime, ctime }: Entry, stats: Stats): boolean {
  return ino === stats.ino && size === stats.size && mtime === stats.mtimeMs && ctime === stats.ctimeMs;
}
