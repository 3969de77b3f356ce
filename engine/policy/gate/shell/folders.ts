import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Disk } from "./disk.ts";
import { MAX_FOLDERS, MAX_PATH_LENGTH } from "./limits.ts";
import { type Arg, UNKNOWN } from "./words.ts";

/** The folders that the shell may be in. Null is one that is unknown. None means that the place is never reached. */
export type Folders = readonly (string | null)[];

/** Where the shell may be after a command, if it succeeded and if it failed. */
export interface Outcome {
  ok: Folders;
  failed: Folders;
}

export function either(...sets: Folders[]): Folders {
  const all = [...new Set(sets.flat())];
  return all.length > MAX_FOLDERS ? [...new Set([...all.slice(0, MAX_FOLDERS - 1), null])] : all;
}

export function stays(folders: Folders): Outcome {
  return { ok: folders, failed: folders };
}

export function eitherWay({ ok, failed }: Outcome): Folders {
  return ok === failed ? ok : either(ok, failed);
}

/** Where a program's own change of folder leads, which follows links as the system does. */
export function movedTo(folders: Folders, target: string, disk: Disk): Folders {
  if (target.includes(UNKNOWN) || target.length > MAX_PATH_LENGTH) return either([null], folders);
  const moved = folders.map((from) =>
    from === null && !target.startsWith("/") ? null : disk.locate(from ?? "/", target),
  );
  return either(moved.map((to) => (to !== null && to.length > MAX_PATH_LENGTH ? null : to)));
}

/** Where a `cd`, `pushd` or `popd` that succeeds leads. `visited` is where the line has been so far. */
export function afterCd(
  program: string,
  args: readonly Arg[],
  folders: Folders,
  visited: Folders,
  disk: Disk,
): Folders {
  const isFlag = (arg: Arg): boolean => /^-[LPen@-]+$/.test(arg.value);
  const flags = args.filter(isFlag);
  const [operand, extra] = args.filter((arg) => !isFlag(arg));
  const target = operand?.value ?? (program === "cd" ? homedir() : "-");
  if (program === "popd" || extra || /^[-+]\d*$/.test(target) || flags.some((flag) => flag.value.includes("n"))) {
    return either([null], visited);
  }
  if (operand?.glob) {
    const matches = folders.flatMap((from) => disk.expand(from ?? "/", operand.glob ?? "", false) ?? []);
    return either([null], ...matches.slice(0, MAX_FOLDERS).map((match) => movedTo(folders, match, disk)));
  }
  const physical = movedTo(folders, target, disk);
  if (physical.includes(null) || flags.some((flag) => flag.value.includes("P"))) return physical;
  // Unlike other programs, `cd` takes `link/..` back to where the link is. It follows the link only if that fails.
  const logical = physical.map((to) => resolve(to ?? "/"));
  const works = logical.every((to, at) => to === physical[at] || disk.kind(to) === "folder");
  return works
    ? either(logical)
    : either(
        logical,
        physical.filter((to) => disk.kind(to ?? "/") !== "missing"),
      );
}
