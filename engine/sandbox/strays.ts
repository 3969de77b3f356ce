import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { deferred } from "../core/deferred.ts";
import { readLines } from "../core/lines.ts";
import { EXIT_WAIT_MS, type Stray } from "./types.ts";

// Linux ignores the limit on resident memory, but hands it down through every fork and exec and shows it in /proc. Set
// to a random number, it marks all that descends from a child, whatever becomes of its session, parent and environment.

/**
 * Waits for its input to close, as it also does when the host dies. Then it kills whatever has the mark, in rounds, and
 * prints "pid group name" for each that was alive, and an empty line after each round.
 * - It drops any mark of its own, or a Holdpoint that had started this one would kill it before its work was done.
 * - A folder of /proc that has been entered stays that very process's, so a reused id fails the second look.
 * - It takes two quiet rounds, since a process can fork and exit between the listing and the look.
 */
const SWEEP = `
ulimit -S -m unlimited; trap '' PIPE
read -r _
mark=$(($1 * 1024)) round=0 quiet=0
marked() { while read -r _ limit _ soft _; do [ "$limit $soft" = "resident $mark" ] && return; done <limits; false; }
while [ $((quiet += 1)) -le 2 ] && [ $((round += 1)) -le 200 ] && cd /proc; do
  [ $round -gt 5 ] && sleep 0.01
  for file in $(grep -ls "^Max resident set  *$mark " [0-9]*/limits); do
    pid=\${file%/*} stat=
    cd "/proc/$pid" && marked || continue
    while read -r part; do stat="$stat$part "; done <stat
    [ "$stat" ] || continue
    kill -9 "$pid"
    name=\${stat#*(}
    set -- \${stat##*) }
    case "$1 \${18}" in [ZX]" "[01]) continue ;; esac
    quiet=0
    printf '%s %s %s\\n' "$pid" "$3" "\${name%) *}"
  done
  echo
done`;

/** Ends the processes that one child leaves behind. It is a process itself, so it stalls nothing and outlives us. */
export class Sweeper {
  /** Far above any real memory. The shell takes it in kilobytes, and /proc shows bytes. */
  readonly #mark = 2 ** 48 + randomInt(2 ** 48 - 1);
  /** The shell command that marks the shell which runs it. */
  readonly marking = `ulimit -S -m ${this.#mark} 2>/dev/null`;
  readonly #shell = spawn("/bin/sh", ["-c", SWEEP, "holdpoint-sweeper", String(this.#mark)], {
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}`, LC_ALL: "C" },
    cwd: "/",
    detached: true,
    stdio: ["pipe", "pipe", "ignore"],
  });
  readonly #result = deferred<Stray[]>();
  /** Resolves after `sweep`, when all are gone or the wait for them is over. */
  readonly strays = this.#result.promise;
  #begun = false;

  constructor() {
    // A shell that cannot start is reported by the child, which needs one too.
    this.#shell.on("error", () => this.#result.resolve([]));
    this.#shell.once("close", () => this.#begun || this.#result.resolve([]));
  }

  /** Members of `group` die with the child, and are listed only if they were not seen to. */
  sweep(group: number): void {
    if (this.#begun) return;
    this.#begun = true;
    const seen = new Map<number, Stray & { grouped: boolean }>();
    const alive = new Set<number>();
    const read = (line: string): void => {
      if (line === "") {
        for (const stray of seen.values()) if (!alive.has(stray.pid)) stray.gone_at ??= performance.now();
        alive.clear();
        return;
      }
      const [id, itsGroup, ...name] = line.split(" ");
      const pid = Number(id);
      alive.add(pid);
      seen.set(pid, { pid, name: name.join(" "), gone_at: null, grouped: Number(itsGroup) === group });
    };
    const report = (): void =>
      this.#result.resolve(
        [...seen.values()].flatMap(({ grouped, ...stray }) => (grouped && stray.gone_at !== null ? [] : stray)),
      );
    readLines(this.#shell.stdout, 1000, read, report);
    this.#shell.once("close", report);
    setTimeout(report, EXIT_WAIT_MS).unref();
    this.#shell.stdin.destroy();
  }
}
