import type { CallSite, ToolProfile } from "../policy/gate/facts.ts";
import { isInside } from "../workspace/paths.ts";

/** Where an outside call works. A server's tool starts a relative path at the server's root, which need not be `cwd`. */
export function placeOf(
  cwd: string,
  { alias }: ToolProfile,
  roots: readonly string[] = [],
): Pick<CallSite, "folder" | "roots"> {
  if (alias === undefined) return { folder: cwd };
  return { folder: roots.some((root) => isInside(root, cwd)) ? cwd : (roots[0] ?? cwd), roots };
}
