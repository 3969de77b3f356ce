const withArgument = (a: object, more: object = {}): Record<string, unknown> => ({
  type: "object",
  properties: { a },
  ...more,
});
const ref = (level: number): object => ({ $ref: `#/definitions/d${level}` });
const range = <T>(length: number, make: (index: number) => T): T[] => Array.from({ length }, (_, index) => make(index));
const doubling = range(60, (level) => [`d${level}`, { allOf: [ref(level + 1), ref(level + 1)] }]);

/** Valid JSON Schemas, each with a value that takes it a very long time to check. */
export const SLOW_SCHEMAS = {
  pattern: {
    schema: withArgument({ type: "string", pattern: "^(\\w+\\s?)*$" }),
    value: { a: "Minutes of the spring meeting for all plot holders!" },
  },
  uniqueItems: {
    schema: withArgument({ type: "array", uniqueItems: true }),
    value: { a: range(50_000, (index) => [index]) },
  },
  references: {
    schema: withArgument(ref(0), { definitions: { ...Object.fromEntries(doubling), d60: { type: "string" } } }),
    value: { a: "x" },
  },
  compilation: {
    schema: withArgument({ anyOf: range(200, (n) => ({ anyOf: range(200, (m) => ({ minLength: n + m + 2 })) })) }),
    value: { a: "x" },
  },
};
