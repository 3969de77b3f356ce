import { execFileSync, spawn } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { watchProgram } from "./processes.ts";
import { tempDir } from "./temp-dir.ts";

const NODE_PROGRAMS = /^(node|nodejs|npm|npx|corepack)$/;
const nobody = (flag: string): number => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));

/**
 * Someone on Linux who has just installed Holdpoint: not root, outside the checkout, with a temporary home that holds
 * `files`, and with the system's programs but no Node. Where the tests run as root, this is the account "nobody".
 */
export function newcomer(files: Record<string, string>) {
  const [home, programs] = [tempDir(files), tempDir()];
  for (const name of readdirSync("/usr/bin"))
    if (!NODE_PROGRAMS.test(name)) symlinkSync(join("/usr/bin", name), join(programs, name));
  mkdirSync(join(home, "tmp"));
  const { DISPLAY, XAUTHORITY = "" } = process.env;
  if (existsSync(XAUTHORITY)) cpSync(XAUTHORITY, join(home, ".Xauthority"));
  // A login shell's own PATH would bring the machine's Node back.
  for (const profile of [".profile", ".zshrc"]) writeFileSync(join(home, profile), `PATH=~/.local/bin:${programs}\n`);
  const account = process.getuid?.() === 0 ? { uid: nobody("-u"), gid: nobody("-g") } : null;
  if (account) execFileSync("chown", ["-hR", `${account.uid}:${account.gid}`, home, programs]);
  const base = { HOME: home, PATH: programs, TMPDIR: join(home, "tmp"), DISPLAY };
  const start = ([command = "", ...args]: string[], env: NodeJS.ProcessEnv = {}) =>
    watchProgram(spawn(command, args, { ...account, cwd: home, env: { ...base, ...env } }));
  return {
    home,
    programs,
    start,
    run(words: string[], { input = "", env = {} } = {}) {
      const { child, exited } = start(words, env);
      child.stdin.end(input);
      return exited;
    },
  };
}
