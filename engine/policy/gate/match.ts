import { withinTime } from "../../core/time-limit.ts";
import { isInside } from "../../workspace/paths.ts";
import type { ToolCall } from "../approvals/requests.ts";
import { bindingEffects } from "./effects.ts";
import { briefly, type Expression, type Variables } from "./expression.ts";
import type { CallFacts, CommandFacts, PathFacts } from "./facts.ts";
import { starsIn } from "./patterns.ts";
import type { CompiledRule } from "./rules.ts";
import { mayRun, startsWith } from "./shell/match.ts";

/** For all the slow conditions of one decision together. */
const TIME_LIMIT_MS = 40;
/** Starting a time limit costs more than this many steps, so conditions get one only past it. */
const UNTIMED_STEPS = 200_000;

/** What rules are matched against: each simple command of a shell line, or else the whole call. */
export interface Part {
  command: CommandFacts | null;
  paths: PathFacts[];
  cwd: string | null;
}

export function partsOf({ commands, paths, folder }: CallFacts): Part[] {
  if (commands === null || commands === "unreadable" || commands.length === 0)
    return [{ command: null, paths, cwd: folder }];
  return commands.map((command) => ({ command, paths: [...paths, ...command.paths], cwd: command.cwd }));
}

export interface Match {
  rule: CompiledRule;
  parts: Part[];
  /** Why it is not certain that the rule applies. Such a rule passes nothing, and holds in place of refusing. */
  doubt: string | null;
  /** For a rule with a limit: what the call would take from it, or why that is not known. */
  amount: number | string;
}

const isWithin = (folder: string, where: string | null): boolean => where !== null && isInside(folder, where);

type Fit = boolean | "maybe";

/** Matches one call against rules. */
class Matcher {
  readonly #facts: CallFacts;
  readonly #parts: Part[];
  readonly #variables: Variables[];
  #size: number | undefined;
  #steps = 0;
  #msLeft = TIME_LIMIT_MS;

  constructor(call: ToolCall, facts: CallFacts, parts: Part[]) {
    this.#facts = facts;
    this.#parts = parts;
    const { source, undoable } = facts;
    this.#variables = bindingEffects(facts.tool).map((effect) => ({
      args: call.arguments,
      tool: facts.alias ?? call.tool,
      effect,
      source,
      undoable,
    }));
  }

  match(rule: CompiledRule): Match | null {
    const passes = rule.verdict === "run";
    let parts: Part[] | undefined;
    let sure = false;
    try {
      for (const part of this.#parts) {
        const fit = passes ? this.#passes(rule, part) : this.#catches(rule, part);
        if (fit) parts = [...(parts ?? []), part];
        sure ||= fit === true;
      }
      if (!parts || (rule.when && !this.#holds(rule.when, passes))) return null;
    } catch (error) {
      return passes ? null : { rule, parts: this.#parts, doubt: `its condition failed (${briefly(error)})`, amount: 0 };
    }
    const doubt = sure ? null : "what the call reaches cannot be known without running it";
    return { rule, parts, doubt, amount: rule.sum ? this.#amount(rule.sum) : rule.words ? parts.length : 1 };
  }

  failsForAnyArguments({ when, verdict }: CompiledRule): boolean {
    try {
      return when !== null && !when.readsArguments && !this.#holds(when, verdict === "run");
    } catch {
      return false;
    }
  }

  /** To pass, everything must be known, and all of it must match. */
  #passes({ rule, words, glob, folder }: CompiledRule, { command, paths, cwd }: Part): boolean {
    const facts = this.#facts;
    if (words) {
      // Any tool may be given an argument called `command`, which must not make it pass as a shell.
      if (!command || !startsWith(command, words) || !(facts.is_shell || rule.tool)) return false;
      if (command.redirects && !glob) return false;
    }
    if (folder && !(isWithin(folder, facts.folder) && isWithin(folder, cwd))) return false;
    if (!glob) return true;
    // A command can do anything with the files that it names.
    if (facts.is_shell && !words && !rule.tool) return false;
    const named = paths.filter(({ possible }) => !possible);
    return (
      named.length > 0 && this.#timed(glob.slow, () => named.every(({ real }) => glob.matches(real, facts.folder)))
    );
  }

  /** To hold or refuse, one sign is enough. */
  #catches({ words, glob, folder }: CompiledRule, { command, paths, cwd }: Part): Fit {
    const facts = this.#facts;
    const runs = words ? (command ? mayRun(command, words) : "no") : "yes";
    if (runs === "no") return false;
    if (folder && !isWithin(folder, facts.folder) && !isWithin(folder, cwd)) return false;
    if (!glob) return runs === "yes" || "maybe";
    const named = ({ real, named }: PathFacts): boolean =>
      glob.matches(real, facts.folder) || (named !== undefined && glob.matches(named, facts.folder));
    if (this.#timed(glob.slow, () => paths.some(named))) return runs === "yes" || "maybe";
    return paths.some(({ real, deep }) => deep && glob.liesBelow(real, facts.folder)) && "maybe";
  }

  /** A plan can declare a graver effect than a tool's own. A rule must pass both, and may catch either. */
  #holds(when: Expression, passes: boolean): boolean {
    const holdsFor = (variables: Variables): boolean => {
      const result = this.#evaluate(when, variables);
      if (typeof result !== "boolean") throw new Error("it gave neither true nor false");
      return result;
    };
    return passes ? this.#variables.every(holdsFor) : this.#variables.some(holdsFor);
  }

  #amount(sum: Expression): number | string {
    try {
      const result = this.#evaluate(sum, this.#variables.at(-1) as Variables);
      const amount = typeof result === "bigint" ? Number(result) : result;
      return typeof amount === "number" && Number.isFinite(amount) ? Math.max(0, amount) : "it is not a number";
    } catch (error) {
      return briefly(error);
    }
  }

  #evaluate({ evaluate, cost }: Expression, variables: Variables): unknown {
    this.#size ??= JSON.stringify(variables.args).length;
    this.#steps += cost(this.#size);
    return this.#steps > UNTIMED_STEPS ? this.#timed(true, () => evaluate(variables)) : evaluate(variables);
  }

  #timed<T>(slow: boolean, work: () => T): T {
    if (!slow) return work();
    if (this.#msLeft <= 0) throw new Error("it took too long");
    const began = performance.now();
    try {
      return withinTime(this.#msLeft, work);
    } finally {
      this.#msLeft -= performance.now() - began;
    }
  }
}

export function namesTool(pattern: string | undefined, tool: string, alias: string | null): boolean {
  if (pattern === undefined || pattern === tool || pattern === alias) return true;
  return pattern.includes("*") && [tool, alias].some((name) => name !== null && starsIn(pattern, name) !== null);
}

/** A rule that holds or refuses `bash` is surely meant for `Bash`. */
function concernsTool({ rule, verdict }: CompiledRule, tool: string, alias: string | null): boolean {
  if (verdict === "run") return namesTool(rule.tool, tool, alias);
  return namesTool(rule.tool?.toLowerCase(), tool.toLowerCase(), alias?.toLowerCase() ?? null);
}

const MOST_KINDS_KEPT = 500;
const candidates = new WeakMap<readonly CompiledRule[], Map<string, CompiledRule[]>>();

/** Leaves out the rules that no call of this kind could match. Kinds are few, and a rehearsal meets each very often. */
function candidatesFor(
  call: ToolCall,
  facts: CallFacts,
  parts: Part[],
  rules: readonly CompiledRule[],
): CompiledRule[] {
  const { alias, source, undoable } = facts;
  const hasPaths = parts.some(({ paths }) => paths.length > 0);
  const hasCommand = parts.some(({ command }) => command !== null);
  const byKind = candidates.get(rules) ?? new Map<string, CompiledRule[]>();
  const kind = JSON.stringify([call.tool, alias, source, undoable, bindingEffects(facts.tool), hasPaths, hasCommand]);
  const known = byKind.get(kind);
  if (known) return known;
  const matcher = new Matcher(call, facts, parts);
  const found = rules.filter(
    (each) =>
      concernsTool(each, call.tool, alias) &&
      (hasPaths || !each.glob) &&
      (hasCommand || !each.words) &&
      !matcher.failsForAnyArguments(each),
  );
  if (byKind.size < MOST_KINDS_KEPT) candidates.set(rules, byKind.set(kind, found));
  return found;
}

/** The rules that apply to a call, or may, in their order. */
export function matchRules(call: ToolCall, facts: CallFacts, parts: Part[], rules: readonly CompiledRule[]): Match[] {
  const matcher = new Matcher(call, facts, parts);
  const matches: Match[] = [];
  for (const rule of candidatesFor(call, facts, parts, rules)) {
    const match = matcher.match(rule);
    if (match) matches.push(match);
  }
  return matches;
}
