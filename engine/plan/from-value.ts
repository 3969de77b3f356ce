import { stringify } from "yaml";
import { orThrow } from "../core/halt.ts";
import { type Plan, parsePlan } from "./load.ts";

/** A plan that has no file, from a value. Paths in it are relative to `dir`, where there is one. */
export function planFromValue(value: unknown, dir: string | null = null): Plan {
  return { ...orThrow(parsePlan(stringify(value, { aliasDuplicateObjects: false, lineWidth: 0 }) ?? "")), dir };
}
