import { nearest } from "../core/document/nearest.ts";
import { effectsOf, type ToolFacts } from "../policy/gate/effects.ts";
import type { ToolProfile } from "../policy/gate/facts.ts";
import type { NamedPath } from "../workspace/paths.ts";
import { isPlainlyPath, looseValues, namedPaths } from "./path-arguments.ts";
import type { DeclaredTool } from "./toolbox.ts";
import type { Tool, ToolArguments, ToolContext } from "./types.ts";

/** What a tool with these effects does to the files that it names. */
export function pathUse(facts: ToolFacts): NamedPath["use"] {
  if (facts.known === null) return "unknown";
  return effectsOf(facts).every((effect) => effect === "read" || effect === "none") ? "read" : "change";
}

/** Many schemas allow any extra key, so a mistyped one would be sent on, and the right one left out. */
function editFault(tool: Tool, edited: ToolArguments, original: ToolArguments): string | null {
  const known = Object.keys(Object(tool.parameters.properties));
  const stray = Object.keys(edited).find((key) => !known.includes(key) && !Object.hasOwn(original, key));
  if (stray === undefined || known.length === 0 || tool.parameters.additionalProperties) return tool.validate(edited);
  const meant = nearest(stray, known);
  return `${tool.name} has no argument ${stray.slice(0, 80)}. ${meant ? `Did you mean ${meant}?` : `It takes ${known.join(", ")}.`}`;
}

/** What the gate is told of a tool that one of our own agents calls. */
export function profileOf(
  { tool, facts, onceBy }: DeclaredTool,
  context: ToolContext,
  declaredBy: string,
): ToolProfile {
  const use = pathUse(facts);
  const onFiles = facts.known === null || ["read", "write", "delete"].includes(facts.known);
  const named = (path: string): NamedPath => ({ path, use, deep: tool.deep ?? false });
  const loose = (args: ToolArguments): string[] => (tool.pathless === "unnamed" ? looseValues(args) : []);
  return {
    facts,
    onceBy,
    declaredBy,
    claims: tool.claims,
    shell: facts.known === "shell" && !facts.step ? (facts.confined ? "bash" : "other") : undefined,
    paths: (args) => [...tool.paths(args), ...loose(args).filter(isPlainlyPath)].map(named),
    possiblePaths: (args) =>
      tool.pathless === "elsewhere"
        ? []
        : [
            // What a search below a path reaches, and what a tool that sends might attach.
            ...namedPaths(tool.name, args, onFiles ? use : "read").filter(({ deep }) => deep || !onFiles),
            ...loose(args).map(named),
          ],
    bytesToWrite: tool.bytesToWrite?.bind(tool),
    preview: async (args) => tool.preview?.(args, context),
    editFault: (edited, original) => editFault(tool, edited, original),
  };
}
