import { type Names, names, table } from "./options.ts";

/** What a well-known program does with its arguments. */
export interface Program {
  /** What its operands are. With `copy` the last is written and the rest read; with `move` all are changed. */
  operands: "read" | "change" | "copy" | "move" | "unknown" | "text";
  /** Whether it only reads, given none of `unsafe` or `output`. */
  reads: boolean;
  /** All options that take a value. */
  valued: Names;
  /** Options that write, run a program, or take the names of files from elsewhere. */
  unsafe: Names;
  /** Options whose value is a file that it reads, or a pattern for such files. */
  input: Names;
  /** Options whose value is a file that it writes. */
  output: Names;
  /** Whether it descends into folders: always, or with one of these options. */
  deep: Names | true;
  /** Whether it works on the current folder when it has no operand. */
  here: boolean;
  /** If its first operand is a pattern, script or mode and not a file: the options that stand in for that operand. */
  firstUnless: Names | null;
}

type Row = Partial<Record<"valued" | "unsafe" | "input" | "output" | "firstUnless", string>> & {
  deep?: string | true;
  here?: true;
};

function program(operands: Program["operands"], row: Row = {}, reads = false): Program {
  return {
    operands,
    reads,
    valued: names(`${row.valued ?? ""} ${row.input ?? ""} ${row.output ?? ""}`),
    unsafe: names(`${row.unsafe ?? ""} ${row.output ?? ""} --files0-from`),
    input: names(row.input),
    output: names(row.output),
    deep: row.deep === true || names(row.deep),
    here: row.here ?? false,
    firstUnless: row.firstUnless === undefined ? null : names(row.firstUnless),
  };
}

const reader = (row: Row = {}): Program => program("read", row, true);
const printer = (row: Row = {}): Program => program("text", row, true);

const CONTEXT = "-e -m -A -B -C --regexp --max-count --after-context --before-context --context";
const PATTERN_OPTIONS = "-e -f --regexp --file";
const TARGET = "-t -S --target-directory --suffix";

export const GIT_GREP = reader({
  valued: `${CONTEXT} --max-depth --threads`,
  input: "-f",
  unsafe: "-O --open-files-in-pager --textconv",
  firstUnless: "-e -f",
  deep: true,
  here: true,
});

export const PROGRAMS = table<Program>({
  "cat tac rev nl wc cmp comm paste fold expand column od hexdump strings realpath readlink df": reader(),
  "md5sum sha1sum sha256sum sha512sum shasum cksum": reader({ unsafe: "-c --check" }),
  "head tail": reader({ valued: "-n -c --lines --bytes" }),
  ls: reader({ valued: "--ignore --hide", deep: "-R --recursive", here: true }),
  stat: reader({ valued: "-c --format --printf" }),
  file: reader({ input: "-m --magic-file", unsafe: "-C -f -z -Z --compile --files-from --uncompress" }),
  du: reader({ valued: "-d -B -t --max-depth --exclude", input: "-X --exclude-from", deep: true, here: true }),
  // tree takes an option's value from the next word even inside a cluster, so no letter hides those after it.
  tree: reader({ output: "-o", unsafe: "-R", deep: true, here: true }),
  sort: reader({
    valued: "-k -t -S --key --field-separator",
    output: "-o -T --output --temporary-directory",
    unsafe: "--compress-program",
  }),
  uniq: reader({ valued: "-f -s -w" }),
  cut: reader({ valued: "-b -c -d -f --delimiter --fields" }),
  diff: reader({
    valued: "-x -I -U -C --exclude --label",
    input: "-X --from-file --to-file --exclude-from",
    unsafe: "-l --paginate",
    deep: true,
  }),
  "grep egrep fgrep": reader({
    valued: `${CONTEXT} -d -D --directories --exclude --exclude-dir --label`,
    input: "-f --file --include --exclude-from",
    firstUnless: PATTERN_OPTIONS,
    deep: "-r -R -d --recursive --dereference-recursive --directories",
    here: true,
  }),
  rg: reader({
    valued: `${CONTEXT} -t -T -r -j -M -E -d --type --type-not --type-add --replace --max-depth --max-columns --color
      --sort --threads --max-filesize`,
    input: "-f -g --file --glob --iglob --ignore-file",
    unsafe: "-z --pre --hostname-bin --search-zip",
    firstUnless: `${PATTERN_OPTIONS} --files`,
    deep: true,
    here: true,
  }),
  sed: reader({
    valued: "-e -l --expression",
    input: "-f --file",
    unsafe: "-i -I -f --in-place --file",
    firstUnless: "-e -f --expression --file",
  }),
  "awk gawk mawk": reader({ valued: "-F -v", input: "-f --file", firstUnless: "-f -e --file --source" }),
  jq: reader({
    valued: "--indent",
    unsafe: "-f -L --from-file --library-path --run-tests",
    firstUnless: "-f --from-file",
  }),
  "test [ [[": reader(),
  "echo printf pwd tr seq basename dirname which type whoami id groups uname arch nproc uptime true false : sleep exit":
    printer(),
  "cd pushd popd": printer(),
  date: printer({ valued: "-d --date", input: "-r -f --reference --file", unsafe: "-s --set" }),
  "rm shred": program("change", { deep: "-r -R --recursive" }),
  "rmdir unlink tee": program("change"),
  mkdir: program("change", { valued: "-m --mode" }),
  touch: program("change", { valued: "-d -t --date", input: "-r --reference" }),
  truncate: program("change", { valued: "-s --size", input: "-r --reference" }),
  "chmod chown chgrp": program("change", { input: "--reference", firstUnless: "--reference", deep: "-R --recursive" }),
  cp: program("copy", { valued: TARGET, deep: "-r -R -a --recursive --archive" }),
  install: program("copy", { valued: `${TARGET} -m -o -g --mode --owner --group` }),
  ln: program("copy", { valued: TARGET }),
  mv: program("move", { valued: TARGET, deep: true }),
  rsync: program("copy", {
    valued: "-e --rsh --exclude",
    input: "--include --files-from --exclude-from --password-file",
    output: "--log-file",
    deep: true,
  }),
  scp: program("copy", { valued: "-P -o -J", input: "-i -F", deep: "-r" }),
  tar: program("unknown", { valued: "--exclude", deep: true }),
  zip: program("unknown", { valued: "-x", deep: "-r -R --recurse-paths" }),
});

/** Programs for which `--version` alone only prints. Left out: those that first run a project's own copy. */
export const VERSIONED =
  names(`node npm npx bun deno python python3 pip pip3 uv poetry ruby perl php java javac go cargo
  rustc gcc g++ cc clang make cmake git gh docker tsc bash zsh curl psql sqlite3`);
export const SHORT_VERSION = table({
  "node npm ruby php": "-v",
  "python python3 cargo rustc": "-V",
  go: "version",
  java: "-version",
});

/** Programs that take prose, and the options that carry it. */
export const TAKES_PROSE = names("gh glab hg jj svn");
export const PROSE_OPTIONS = names("-m -t -b --message --title --body --notes --description");

export const FIND_WRITES = names("-fprint -fprint0 -fprintf -fls");
export const FIND_NAMES = names("-name -iname -path -ipath -wholename");
