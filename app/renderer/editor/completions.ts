interface Schema {
  $ref?: string;
  description?: string;
  type?: string;
  enum?: string[];
  examples?: string[];
  items?: Schema;
  properties?: Record<string, Schema>;
  anyOf?: Schema[];
  allOf?: Schema[];
  definitions?: Record<string, Schema>;
}

export interface Completion {
  label: string;
  insertText: string;
  detail?: string;
}

const TOKEN = /"(\w+)"\s*:|"(?:[^"\\\n]|\\.)*"|#.*|(\w+):(?=\s|$)|[{}[\],\n]/g;

/** The keys that enclose the end of `before`, and the key whose value is being typed there. */
function placeAt(before: string): { path: string[]; typingFor: string | null } {
  const open: { key: string | null; column: number; flow: boolean }[] = [];
  let lineStart = 0;
  let typingFor: string | null = null;
  const inFlow = (): boolean => open.some(({ flow }) => flow);
  const closeFrom = (column: number): void => {
    while (!inFlow() && (open.at(-1)?.column ?? -1) >= column) open.pop();
  };
  for (const { 0: token, 1: quoted, 2: plain, index } of before.matchAll(TOKEN)) {
    const key = quoted ?? plain;
    if (key !== undefined) {
      closeFrom(index - lineStart);
      typingFor = key;
      continue;
    }
    if (token === "{" || token === "[") open.push({ key: typingFor, column: 0, flow: true });
    else if ((token === "}" || token === "]") && inFlow()) open.pop();
    else if (token === "\n") {
      if (typingFor && !inFlow())
        open.push({ key: typingFor, column: before.slice(lineStart).search(/[^\s-]/), flow: false });
      lineStart = index + 1;
    } else if (token !== "," || !inFlow()) continue;
    typingFor = null;
  }
  if (typingFor === null) closeFrom(before.length - lineStart);
  return { path: open.flatMap(({ key }) => key ?? []), typingFor };
}

/** A schema with everything that it refers to, or holds as items or alternatives. */
function variants(schema: Schema | undefined, root: Schema): Schema[] {
  if (!schema) return [];
  const referred = schema.$ref ? root.definitions?.[schema.$ref.split("/").at(-1) ?? ""] : undefined;
  return [
    schema,
    ...[referred, schema.items, ...(schema.anyOf ?? []), ...(schema.allOf ?? [])].flatMap((inner) =>
      variants(inner, root),
    ),
  ];
}

/** What the plan's JSON Schema allows after the text `before`, which may be YAML or JSON. */
export function completionsAt(root: Schema, before: string): Completion[] {
  const inQuotes = before.endsWith('"');
  const { path, typingFor } = placeAt(inQuotes ? before.slice(0, -1) : before);
  const descend = (schemas: Schema[], key: string): Schema[] =>
    schemas.flatMap((schema) => variants(schema.properties?.[key], root));
  const here = path.reduce(descend, variants(root, root));
  if (typingFor !== null) {
    const values = descend(here, typingFor).flatMap(
      (schema) => schema.enum ?? schema.examples ?? (schema.type === "boolean" ? ["true", "false"] : []),
    );
    return values.map((label) => ({ label, insertText: label }));
  }
  return here
    .flatMap((schema) => Object.entries(schema.properties ?? {}))
    .filter(([label]) => label !== "$schema")
    .map(([label, schema]) => ({
      label,
      insertText: inQuotes ? label : `${label}: `,
      detail: variants(schema, root).find((each) => each.description)?.description,
    }));
}
