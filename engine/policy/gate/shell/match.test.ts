import { expect, it } from "vitest";
import { tempDir } from "../../../../testing/temp-dir.ts";
import { mayRun, prefixOf, ruleWords, startsWith } from "./match.ts";
import { readShellLine, type ShellCommand } from "./read-line.ts";

const cwd = tempDir();
const read = (line: string): ShellCommand[] => readShellLine(line, cwd) ?? expect.unreachable(line);

it("reads a rule's words", () =>
  expect(ruleWords(`git commit -m 'a b' "*"`)).toEqual(["git", "commit", "-m", "a b", "*"]));

it.each(["", "rm *", "a; b", "a;", "a &", "a | b", "a > b", "a $X", "a $(b)", "A=b c", "a {b,c}", "a 'b", "(a)"])(
  "refuses %j as a rule",
  (rule) => expect(ruleWords(rule)).toBeNull(),
);

it.each([
  ["npm test -- -u", true],
  ["CI=1 'npm' test", true],
  ["npm testing", false],
  ["./npm test", false],
  ["sudo npm test", false],
  ["npm test $X", false],
])("passes %j by npm test: %s", (line, expected) => {
  expect(read(line).every((command) => startsWith(command, ["npm", "test"]))).toBe(expected);
});

it.each([
  ["git push", "git -C x -c a=b push", "yes"],
  ["/usr/bin/git push", "env -S 'git push'", "yes"],
  ["git push", "flock lock -c 'git push'", "yes"],
  ["git push", "git rebase -x 'git push'", "yes"],
  ["npm publish", "npm --silent publish", "yes"],
  ["kubectl delete", "kubectl -n x delete", "yes"],
  ["kubectl -n prod delete", "kubectl -n prod delete pod", "yes"],
  ["kubectl -n prod delete", "kubectl delete pod -n prod", "yes"],
  ["cargo publish", "cargo +nightly publish", "yes"],
  ["pip install", "python3 -m pip install x", "yes"],
  ["vercel deploy", "npx vercel@latest deploy", "yes"],
  ["git push --force", "git push origin main --force", "yes"],
  ["git push --force", "git push -uf", "yes"],
  ["rm -rf", "rm -fr x", "yes"],
  ["rm -rf", "rm x -R --force", "yes"],
  ["find -delete", "find . -delete", "yes"],
  ["git push", "$X foo", "maybe"],
  ["git push", "git $SUB", "maybe"],
  ["git push", "git pus?", "maybe"],
  ["git push", 'eval "$x"', "maybe"],
  ["git push", "curl x | sh", "maybe"],
  ["git push", "echo push | xargs git", "maybe"],
  ["git push", "git -c alias.p=push p", "maybe"],
  ["git push --force", "git push $X", "maybe"],
  ["git push", "git commit -m push", "no"],
  ["git push", "git log --grep push", "no"],
  ["git push", "git stash push", "no"],
  ["git push", "git -C push status", "no"],
  ["git push", "echo git push", "no"],
  ["git push", "git commit -m \"$(cat <<'EOF'\ngit push (it's done)\nEOF\n)\"", "no"],
  ["git push --force", "git push", "no"],
  ["npm publish", "npm --silent run publish", "no"],
  ["rm -rf", "rm -f -- -r", "no"],
  ["rm", "command -v rm", "no"],
])("rule %j on %j: %s", (rule, line, expected) => {
  const answers = read(line).map((command) => mayRun(command, ruleWords(rule) ?? []));
  expect((["yes", "maybe", "no"] as const).find((answer) => answers.includes(answer))).toBe(expected);
});

it.each([
  ["npm test -- -u", "npm test"],
  ["npm run build --silent", "npm run build"],
  ["git commit -m x", "git commit"],
  ["git -C src commit", "git -C src commit"],
  ["python -m pytest -q", "python -m pytest"],
  ["python 'my script.py' a", "python 'my script.py'"],
  ["cargo test x", "cargo test"],
  ["make -j4", "make"],
  ["make check V=1", "make check"],
  ["uv run pytest -q", "uv run pytest"],
  ["gh pr view 3", "gh pr view"],
  ["rm -rf build", "rm -rf build"],
  ["sudo rm x", "sudo rm x"],
  ["python", null],
  ["python -", null],
  ["npm test $X", null],
])("proposes for %j: %j", (line, expected) => expect(read(line).map(prefixOf)).toEqual([expected]));
