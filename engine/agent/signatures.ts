import { KEYWORDS, nameFault } from "../sandbox/rules.ts";
import { namesForModel } from "../tools/model-names.ts";
import type { Tool, ToolArguments } from "../tools/types.ts";

/** A tool of one of these names would hide what nearly every step needs. */
const BUILT_IN = `print len range list dict set tuple str int float bool sum min max sorted type format filter map zip
  display ToolError ToolRefused ToolFailed ToolOutcomeUnknown`.split(/\s+/);

interface Parameter {
  /** As the tool has it, and as Python does. */
  key: string;
  name: string;
  required: boolean;
  schema: Record<string, unknown>;
}

/** A tool as a Python function. */
export interface Signature {
  name: string;
  tool: Tool;
  /** The required ones first. */
  parameters: Parameter[];
}

/** The nearest name that the screen accepts, and that is not `taken`, which it then is. */
function identifier(wanted: string, taken: Set<string>): string {
  let name = wanted
    .replace(/\W/g, "_")
    .replace(/^_+/, "")
    .replace(/^(?=\d|$)/, "arg");
  while (taken.has(name) || KEYWORDS.includes(name) || nameFault(name) !== null) name += "_";
  taken.add(name);
  return name;
}

/** A name that needs no change keeps it, whatever else would be changed to it. */
function identifiers(wanted: readonly string[], reserved: readonly string[] = []): Map<string, string> {
  const taken = new Set(reserved);
  const isPlain = (name: string): number => Number(/^[a-z]\w*$/i.test(name));
  return new Map(wanted.toSorted((a, b) => isPlain(b) - isPlain(a)).map((name) => [name, identifier(name, taken)]));
}

function parametersOf({ parameters: { properties, required } }: Tool): Parameter[] {
  const schemas = Object.entries<unknown>(Object(properties));
  const names = identifiers(schemas.map(([key]) => key));
  return schemas
    .map(([key, schema]) => ({
      key,
      name: names.get(key) ?? key,
      required: Array.isArray(required) && required.includes(key),
      schema: Object(schema),
    }))
    .sort((a, b) => Number(b.required) - Number(a.required));
}

/** `variables` are the inputs' names, which stay theirs. */
export function signaturesOf(tools: readonly Tool[], variables: readonly string[]): Signature[] {
  const spelt = namesForModel(tools.map(({ name }) => name));
  const names = identifiers([...spelt.values()], [...BUILT_IN, ...variables]);
  return tools.map((tool) => ({
    name: names.get(spelt.get(tool.name) ?? "") ?? tool.name,
    tool,
    parameters: parametersOf(tool),
  }));
}

/** The tool's arguments for a call in Python, or why Python would raise a TypeError. */
export function bind(
  { name, parameters }: Signature,
  positional: readonly unknown[],
  named: ToolArguments,
): ToolArguments | string {
  if (positional.length > parameters.length)
    return `${name}() takes ${parameters.length} positional arguments, and was given ${positional.length}`;
  const byName = new Map(parameters.flatMap((each) => [[each.key, each] as const, [each.name, each] as const]));
  const given = [
    ...positional.map((value, index) => [parameters[index]?.key ?? "", value] as const),
    ...Object.entries(named),
  ];
  const bound = new Map<string, unknown>();
  for (const [word, value] of given) {
    const parameter = byName.get(word);
    const key = parameter?.key ?? word;
    if (bound.has(key)) return `${name}() got two values for ${word.slice(0, 100)}`;
    // None is how Python leaves an argument out, unless the tool has a meaning for null.
    const omitted =
      value === null && parameter?.required === false && !JSON.stringify(parameter.schema).includes('"null"');
    if (!omitted) bound.set(key, value);
  }
  return Object.fromEntries(bound);
}
