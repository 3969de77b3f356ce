import { type Names, names, table } from "./options.ts";

/** A program that runs the command given after its own options. */
export interface Wrapper {
  /** Its options that take a value. */
  valued: Names;
  /** Options whose value is the folder that the command runs in. */
  chdir: Names;
  /** Options whose value is a shell script. */
  script: Names;
  /** How many operands stand before the command. */
  skip: number;
  /** Whether it joins the command's words and hands them to a shell. */
  joins: boolean;
  /** Whether it has more options than `valued` can keep up with. */
  open: boolean;
}

type Extras = Partial<{ chdir: string; script: string; skip: number; joins: boolean; open: boolean }>;

function wrapper(
  valued = "",
  { chdir = "", script = "", skip = 0, joins = false, open = false }: Extras = {},
): Wrapper {
  return {
    valued: names(`${valued} ${chdir} ${script}`),
    chdir: names(chdir),
    script: names(script),
    skip,
    joins,
    open,
  };
}

/** A key with a colon is a program and its subcommand. */
export const WRAPPERS = table<Wrapper>({
  sudo: wrapper(
    `-u -g -h -p -C -r -t -T -U -R --user --group --host --prompt --close-from --role --type --command-timeout
     --other-user --chroot`,
    { chdir: "-D --chdir" },
  ),
  "doas pkexec": wrapper("-u -C -a --user"),
  "su runuser": wrapper("-u -g -G -s --user --group --shell", { script: "-c --command", skip: 1 }),
  env: wrapper("-u -a -P -S --unset --argv0 --split-string", { chdir: "-C --chdir" }),
  "command builtin nohup setsid busybox toybox noglob nocorrect unbuffer chronic corepack cross-env": wrapper(),
  exec: wrapper("-a"),
  nice: wrapper("-n --adjustment"),
  ionice: wrapper("-c -n --class --classdata"),
  time: wrapper("-f -o --format --output"),
  "timeout gtimeout": wrapper("-s -k --signal --kill-after", { skip: 1 }),
  stdbuf: wrapper("-i -o -e --input --output --error"),
  "taskset chrt chroot direnv:exec": wrapper("", { skip: 1 }),
  caffeinate: wrapper("-t -w"),
  "strace ltrace": wrapper("-e -o -p -s -u -E -P"),
  "xvfb-run": wrapper("-n -s -e -f -p -w --server-num --server-args"),
  xargs: wrapper("-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"),
  parallel: wrapper("-j -n -N -I -a --jobs", { joins: true }),
  watch: wrapper("-n -q --interval --equexit", { joins: true }),
  flock: wrapper("-w -E --wait --timeout --conflict-exit-code", { script: "-c --command", skip: 1 }),
  script: wrapper("", { script: "-c --command", skip: 1 }),
  "npx pnpx bunx bun:x npm:exec npm:x": wrapper("-p -w --package --workspace", { script: "-c --call", open: true }),
  "pnpm:exec pnpm:dlx yarn:exec yarn:dlx": wrapper("-F --filter --package", { chdir: "-C --dir --cwd", open: true }),
  "uv:run uvx pipx:run": wrapper("-p -w --python --with --from --spec --project --extra --group --package --env-file", {
    chdir: "--directory",
    open: true,
  }),
  "poetry:run pipenv:run pdm:run hatch:run rye:run bundle:exec": wrapper("-P --project", { chdir: "-C --directory" }),
  "conda:run mamba:run micromamba:run": wrapper("-n -p --name --prefix", { chdir: "--cwd" }),
});

/** Wrappers that change nothing about what their command reads or writes. */
export const TRANSPARENT = names("command builtin timeout nice stdbuf");
/** Wrappers that run a builtin such as `cd` in the shell itself. */
export const IN_THE_SHELL = names("command builtin time noglob");
export const SHELLS = names("bash sh zsh dash ksh ash mksh fish");
export const FIND_RUNS = names("-exec -execdir -ok -okdir");
