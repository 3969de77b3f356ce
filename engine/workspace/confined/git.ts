import { existsSync, mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/**
 * Git takes a tracked file that it cannot open for a changed one, and its diff then fails. This stands before it on the
 * PATH, and has the commands that compare use a copy of the index in which those files count as unchanged.
 */
const GIT = `#!/bin/bash
own=\${0%/*} options=()
PATH=\${PATH//"$own:"/}
while [[ $1 == -* ]]; do
  if [[ $1 == -[Cc] ]]; then options+=("$1"); shift; fi
  options+=("$1"); shift
done
if [[ $1 =~ ^(status|diff|describe)$ && -z $GIT_INDEX_FILE ]] &&
  top=$(git "\${options[@]}" rev-parse --show-toplevel 2>/dev/null) &&
  index=$(git "\${options[@]}" rev-parse --absolute-git-dir)/index && [[ -f $index && ! -w $index ]]; then
  hidden=()
  while IFS= read -rd '' path; do [[ $path == "$top"/* ]] && hidden+=("$path"); done <"$own/hidden"
  if ((\${#hidden[@]})) && copy=$(mktemp) && cp -p "$index" "$copy"; then
    export GIT_INDEX_FILE=$copy
    git -C "$top" --literal-pathspecs ls-files -z -- "\${hidden[@]}" | git -C "$top" update-index -z --assume-unchanged --stdin
    git "\${options[@]}" "$@"
    status=$?; rm -f "$copy"; exit $status
  fi
fi
exec git "\${options[@]}" "$@"
`;

/** Puts that git in `folder`, which no agent can write. */
export function placeGit(folder: string, hidden: readonly string[]): void {
  if (mkdirSync(folder, { recursive: true })) writeFileSync(join(folder, "git"), GIT, { mode: 0o755 });
  writeFileSync(join(folder, "hidden"), hidden.map((path) => `${path}\0`).join(""));
}

/** The real path that a small file names, from its own folder. */
function namedIn(file: string, pattern: RegExp): string | null {
  try {
    const stats = statSync(file);
    const named = stats.isFile() && stats.size < 1_000_000 && pattern.exec(readFileSync(file, "utf8"))?.[1];
    return named ? realpathSync.native(resolve(dirname(file), named.trim())) : null;
  } catch {
    return null;
  }
}

/**
 * The git folder of a worktree or a submodule, which lies outside it. Anyone can write a .git file, so the folder counts
 * only if it names this workspace in return.
 */
export function gitFolderOf(root: string): string[] {
  const folder = namedIn(join(root, ".git"), /^gitdir: (.+)/);
  if (folder === null) return [];
  const isWorktree =
    basename(dirname(folder)) === "worktrees" && namedIn(join(folder, "gitdir"), /(.+)/) === join(root, ".git");
  const isSubmodule = namedIn(join(folder, "config"), /^\s*worktree = (.+)/m) === root;
  const whole = isWorktree ? dirname(dirname(folder)) : isSubmodule ? folder : null;
  return whole && ["HEAD", "objects"].every((part) => existsSync(join(whole, part))) ? [whole] : [];
}
