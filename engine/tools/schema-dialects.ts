import { Ajv, type Options } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";

export type JsonSchema = Record<string, unknown>;
type Compiler = Ajv | Ajv2019 | Ajv2020;

/** Other languages' patterns often have escapes, such as `\_`, that JavaScript allows only without the `u` flag. */
function lenientPattern(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, flags);
  } catch {
    return new RegExp(source);
  }
}

const OPTIONS: Options = {
  strict: false,
  validateSchema: false,
  allErrors: true,
  logger: false,
  code: { regExp: Object.assign(lenientPattern, { code: "lenientPattern" }) },
};

const BOUNDS = { exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" };
/** Keywords whose values are data, and those whose keys are names and not keywords. */
const DATA = ["const", "enum", "default", "examples"];
const BY_NAME = ["properties", "patternProperties", "definitions", "$defs", "dependencies", "dependentSchemas"];

const isObject = (value: unknown): value is JsonSchema => typeof value === "object" && value !== null;
const mapValues = (object: JsonSchema, change: (value: unknown, key: string) => unknown): JsonSchema =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Rewrites what Ajv would reject of draft 4 and OpenAPI 3.0, and drops `$async`, under which any value would seem to fit. */
function modernised(given: unknown, isDraft4: boolean): unknown {
  const inner = (value: unknown): unknown => modernised(value, isDraft4);
  if (Array.isArray(given)) return given.map(inner);
  if (!isObject(given)) return given;
  const {
    id,
    $async: _async,
    $schema: _dialect,
    ...schema
  } = mapValues(given, (value, key) => {
    if (DATA.includes(key)) return value;
    return BY_NAME.includes(key) && isObject(value) ? mapValues(value, inner) : inner(value);
  });
  if (isDraft4 && typeof id === "string") schema.$id = id;
  if (schema.type === undefined) delete schema.nullable;
  for (const [exclusive, bound] of Object.entries(BOUNDS))
    if (typeof schema[exclusive] === "boolean") schema[exclusive] = schema[exclusive] ? schema[bound] : undefined;
  return schema;
}

/** MCP's default is 2020-12. Servers from before that rule write draft 7 and do not say so, so it is tried next. */
function dialectsOf({ $schema }: JsonSchema): (new (options: Options) => Compiler)[] {
  const named = String($schema);
  if (/draft-0[4-7]/.test(named)) return [Ajv];
  if (named.includes("2019-09")) return [Ajv2019];
  return named.includes("2020-12") ? [Ajv2020] : [Ajv2020, Ajv];
}

/**
 * Readies the compilers for a schema's dialect, which is slow whatever the schema. What it returns compiles the schema,
 * to a function that says why a value does not fit.
 */
export function compilerFor(schema: JsonSchema): () => (value: unknown) => string | null {
  const compilers = dialectsOf(schema).map((Dialect) => {
    const compiler = new Dialect(OPTIONS);
    formats.default(compiler);
    compiler.compile({ type: "object", properties: { a: { type: "string" } }, required: ["a"] });
    return compiler;
  });
  return () => {
    const readable = modernised(schema, String(schema.$schema).includes("draft-04")) as JsonSchema;
    const errors: unknown[] = [];
    for (const compiler of compilers) {
      try {
        const fits = compiler.compile(readable);
        return (value) => (fits(value) ? null : compiler.errorsText(fits.errors));
      } catch (error) {
        errors.push(error);
      }
    }
    throw errors[0];
  };
}
