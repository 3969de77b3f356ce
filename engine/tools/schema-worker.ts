import { serve } from "../core/threads/serve.ts";
import { type Fit, schemaCheck } from "./json-schema.ts";

const LIMIT_MS = 2000;

const checks = new Map<string, ReturnType<typeof schemaCheck>>();

const work = {
  /** Both come as JSON, which is quicker for the sender to write than a copy is. */
  fit(schema: string, value: string): Fit {
    const check = checks.get(schema) ?? schemaCheck(JSON.parse(schema));
    checks.set(schema, check);
    return check(JSON.parse(value), LIMIT_MS);
  },
};
export type SchemaWork = typeof work;

serve(({ method, args }) => Reflect.get(work, method)(...args));
