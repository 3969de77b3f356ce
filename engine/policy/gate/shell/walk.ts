import {
  type AndOr,
  type Case,
  type For,
  forEachChild,
  type If,
  type Pipeline,
  type Select,
  type SyntaxNode,
  type TestExpression,
} from "unbash";
import { record } from "./describe.ts";
import { either, eitherWay, type Folders, type Outcome, stays } from "./folders.ts";
import { MAX_DEPTH, Unreadable } from "./limits.ts";
import { parseWithin } from "./parse.ts";
import type { Reading, Scope } from "./reading.ts";
import { withRedirections } from "./redirections.ts";
import { readSimpleCommand, remember } from "./simple-command.ts";
import { isPrivate } from "./variables.ts";
import { type Arg, argsOf, plainArg } from "./words.ts";
import { peel } from "./wrappers.ts";

/** Visits every command of a script, keeping track of the folders that the shell may be in. */
export class Walk {
  readonly #reading: Reading;

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  readonly script = (source: string, folders: Folders, scope: Scope): Outcome =>
    this.#visit(parseWithin(source, this.#reading.budget), folders, { ...scope, source });

  #visit(node: SyntaxNode, from: Folders, outer: Scope): Outcome {
    const reading = this.#reading;
    reading.budget.spend("nodes");
    if (outer.depth >= MAX_DEPTH) throw new Unreadable("nested too deeply");
    const scope = { ...outer, depth: outer.depth + 1 };
    // Commands after `exit` are listed all the same, since it may have been redefined.
    const folders = from.length > 0 ? from : reading.visited;
    switch (node.type) {
      case "Script":
        if (node.errors?.length) throw new Unreadable("syntax error");
        return this.#sequence(node.commands, folders, { ...scope, source: node.source ?? scope.source });
      case "CompoundList":
        return this.#sequence(node.commands, folders, scope);
      case "Statement": {
        const outcome = this.#visit(node.command, folders, scope);
        return node.background ? stays(folders) : outcome;
      }
      case "BraceGroup":
        return this.#visit(node.body, folders, scope);
      case "AndOr":
        return this.#andOr(node, folders, scope);
      case "Pipeline":
        return this.#pipeline(node, folders, scope);
      case "If":
        return this.#branches(node, folders, scope);
      case "Case":
        return this.#cases(node, folders, scope);
      case "While":
        return this.#loop([node.clause, node.body], folders, scope);
      case "For":
      case "Select":
        return this.#each(node, folders, scope);
      case "ArithmeticFor":
      case "ArithmeticCommand":
        // Arithmetic can set any variable, and runs the substitutions in the values of those that it reads.
        this.#construct(
          scope.source.slice(node.pos, node.type === "ArithmeticFor" ? node.body.pos : node.end),
          null,
          folders,
          scope,
        );
        reading.altered = true;
        return this.#loop(childrenOf(node), folders, scope);
      case "Function":
        reading.altered = true;
        return this.#loop([node.body], folders, scope);
      case "Coproc":
        if (node.name) reading.altered = true;
        break;
      case "TestCommand":
        this.#inside(node, folders, scope);
        this.#construct(
          scope.source.slice(node.pos, node.end),
          [plainArg("[["), ...this.#testWords(node.expression), plainArg("]]")],
          folders,
          scope,
        );
        return stays(folders);
      case "Redirected": {
        for (const redirection of node.redirects) this.#visit(redirection, folders, scope);
        const inner = { ...scope, redirected: withRedirections(scope.redirected, node.redirects, folders, reading) };
        const before = reading.commands.length;
        const outcome = this.#visit(node.command, folders, inner);
        // The file is opened even if there is no command inside.
        if (reading.commands.length === before) this.#construct("", [], folders, inner);
        return outcome;
      }
      case "Command":
        this.#inside(node, folders, scope);
        return readSimpleCommand(node, folders, scope, reading, this.script);
      case "CommandExpansion":
      case "ProcessSubstitution":
      case "ArithmeticCommandExpansion":
        if (!node.script) throw new Unreadable("unparsed substitution");
        break;
    }
    this.#inside(node, folders, scope);
    return stays(folders);
  }

  /** Visits children that cannot move the shell: words, and what runs in a subshell. */
  #inside(node: SyntaxNode, folders: Folders, scope: Scope): void {
    forEachChild(node, (child) => this.#visit(child, folders, scope));
  }

  /** Records syntax that acts without being a simple command. Null arguments make it unknown. */
  #construct(text: string, args: Arg[] | null, folders: Folders, { redirected }: Scope): void {
    const peeled = peel(args ?? [], null, this.#reading.budget);
    const call = {
      text: text.trim(),
      args: args ?? [],
      assigned: [],
      peeled,
      stdin: null,
      redirected,
      known: args !== null,
    };
    record(call, folders, this.#reading);
  }

  #sequence(nodes: readonly SyntaxNode[], folders: Folders, scope: Scope): Outcome {
    return nodes.reduce((last: Outcome, node) => this.#visit(node, eitherWay(last), scope), stays(folders));
  }

  #andOr({ commands, operators }: AndOr, folders: Folders, scope: Scope): Outcome {
    let last: Outcome = { ok: folders, failed: [] };
    for (const [at, command] of commands.entries()) {
      const onFailure = operators[at - 1] === "||";
      const next = this.#visit(command, onFailure ? last.failed : last.ok, scope);
      last = onFailure
        ? { ok: either(last.ok, next.ok), failed: next.failed }
        : { ok: next.ok, failed: either(last.failed, next.failed) };
    }
    return last;
  }

  #pipeline({ commands, prefixes }: Pipeline, folders: Folders, scope: Scope): Outcome {
    const last = commands.map((command) => this.#visit(command, folders, scope)).at(-1) ?? stays(folders);
    // zsh runs the last command of a pipeline in the shell itself, and bash does not.
    if (commands.length > 1) return stays(either(folders, eitherWay(last)));
    return prefixes.some(({ type }) => type === "Negation") ? stays(eitherWay(last)) : last;
  }

  #branches(node: If, folders: Folders, scope: Scope): Outcome {
    const ends: Folders[] = [];
    let untaken = folders;
    for (const branch of [node, ...node.elif]) {
      const test = this.#visit(branch.clause, untaken, scope);
      ends.push(eitherWay(this.#visit(branch.then, test.ok, scope)));
      untaken = test.failed;
    }
    return stays(either(...ends, node.else ? eitherWay(this.#visit(node.else, untaken, scope)) : untaken));
  }

  #cases(node: Case, folders: Folders, scope: Scope): Outcome {
    const words = [node.word, ...node.items.flatMap((item) => item.pattern)];
    this.#header(`case ${node.word.text}`, words, folders, scope);
    // A branch may fall through into the next.
    return stays(
      node.items.reduce((from, item) => either(from, eitherWay(this.#visit(item.body, from, scope))), folders),
    );
  }

  #each(node: For | Select, folders: Folders, scope: Scope): Outcome {
    const words = node.wordlist ?? [];
    const text = `for ${node.name.text} in ${words.map((word) => word.text).join(" ")}`;
    remember(node.name.value, this.#header(text, words, folders, scope), this.#reading);
    if (!isPrivate(node.name.value)) this.#reading.altered = true;
    return this.#loop([node.body], folders, scope);
  }

  /** An expansion in the head of a `for` or `case` can act by itself, so an unknown one counts as a command. */
  #header(text: string, words: readonly Case["word"][], folders: Folders, scope: Scope): Arg[] {
    for (const word of words) this.#visit(word, folders, scope);
    const args = words.flatMap((word) => argsOf(word, this.#reading.budget));
    if (args.some((arg) => !arg.known)) this.#construct(text, null, folders, scope);
    return args;
  }

  /** Visits a body that runs any number of times. If it moves the shell, a later round starts somewhere else. */
  #loop(body: readonly SyntaxNode[], folders: Folders, scope: Scope): Outcome {
    const { commands } = this.#reading;
    const before = commands.length;
    const round = (from: Folders): Folders =>
      body.reduce((at: Folders, node) => either(at, eitherWay(this.#visit(node, at, scope))), from);
    const once = round(folders);
    if (once.every((folder) => folders.includes(folder))) return stays(folders);
    commands.length = before;
    return stays(round(either(once, [null])));
  }

  #testWords(test: TestExpression): Arg[] {
    // Inside `[[ ]]`, a pattern is matched against text and not against files.
    const operand = (word: Case["word"]): Arg[] =>
      argsOf(word, this.#reading.budget).map((arg) => ({ ...arg, glob: null }));
    switch (test.type) {
      case "TestUnary":
        return [plainArg(test.operator), ...operand(test.operand)];
      case "TestBinary":
        return [...operand(test.left), plainArg(test.operator), ...operand(test.right)];
      case "TestLogical":
        return test.operands.flatMap((one) => [plainArg(test.operator), ...this.#testWords(one)]).slice(1);
      case "TestNot":
        return [plainArg("!"), ...this.#testWords(test.operand)];
      case "TestGroup":
        return [plainArg("("), ...this.#testWords(test.expression), plainArg(")")];
    }
  }
}

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => children.push(child));
  return children;
}
