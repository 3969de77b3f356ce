import { isDeepStrictEqual } from "node:util";
import { digestOf } from "../../engine/core/digest.ts";
import { Halt } from "../../engine/core/halt.ts";
import type { Settings } from "../../engine/settings/schema.ts";
import { placeWords } from "../shared/setting-labels.ts";
import type { Clash, SettingsDraft, Unchecked } from "../shared/settings.ts";

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Lists and entries are not spelt out, since a webhook's address is a secret. */
function valueWords(value: unknown): string {
  if (value === undefined) return "removed";
  if (value === null) return "none";
  if (typeof value === "boolean") return value ? "on" : "off";
  return typeof value === "object" ? "changed" : String(value).slice(0, 200);
}

/** Models and servers under the names that they were saved with, so that a rename is one more changed field. */
function comparable(
  { models = [], mcp_servers = {}, default_model, rules: _rules, accepted_plan_rules: _accepted, ...rest }: Unchecked,
  keyOf: (part: "models" | "servers", name: string) => string = (_part, name) => name,
): Fields {
  const preferred = default_model ?? models[0]?.id;
  const keyed = {
    ...rest,
    models: Object.fromEntries(models.map((model) => [keyOf("models", model.id), model])),
    mcp_servers: Object.fromEntries(
      Object.entries(mcp_servers).map(([name, server]) => [keyOf("servers", name), { ...server, name }]),
    ),
    default_model: preferred === undefined ? null : keyOf("models", preferred),
  };
  // A field that is undefined is one that is not there.
  return JSON.parse(JSON.stringify(keyed));
}

function requireDistinct(what: string, names: string[]): void {
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice !== undefined) throw new Halt("G6_E_INPUT_VALIDATION", `Two ${what} are named “${twice}”.`);
}

/**
 * The file as it stands, with what the person changed on the Settings screen on top. Cards, the Rules screen and
 * their own editor all change the file while a draft is open. Nothing may be saved while there are `clashes`.
 */
export function mergeDraft(file: Settings, draft: SettingsDraft): { merged: Unchecked; clashes: Clash[] } {
  const clashes: Clash[] = [];
  const merge = (path: string[], base: unknown, mine: unknown, theirs: unknown): unknown => {
    if (isDeepStrictEqual(mine, base)) return theirs;
    if (isDeepStrictEqual(theirs, base) || isDeepStrictEqual(theirs, mine)) return mine;
    if (isFields(mine) && isFields(theirs)) {
      const keys = Object.keys({ ...theirs, ...mine });
      const pairs = keys.map((key) => [key, merge([...path, key], Object(base)[key], mine[key], theirs[key])]);
      return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
    }
    const id = digestOf({ path, theirs: theirs ?? null });
    if (draft.settle?.ids.includes(id)) return draft.settle.keep === "draft" ? mine : theirs;
    clashes.push({ id, place: placeWords(path), draft: valueWords(mine), file: valueWords(theirs) });
    return theirs;
  };

  requireDistinct("models", draft.settings.models?.map(({ id }) => id) ?? []);
  const base = comparable(draft.base ?? file);
  const mine = comparable(draft.settings, (part, name) => {
    const edit = draft[part]?.[name];
    const isTaken = Object.hasOwn(Object(base[part === "models" ? part : "mcp_servers"]), name);
    // A new entry may take a name that another had. No saved name starts with a space.
    return edit?.saved_as ?? (edit && isTaken ? ` ${name}` : name);
  });
  const merged = merge([], base, mine, comparable(file)) as Fields & {
    models: Record<string, { id: string }>;
    mcp_servers: Record<string, { name: string }>;
  };

  const [models, servers] = [Object.values(merged.models), Object.values(merged.mcp_servers)];
  requireDistinct(
    "MCP servers",
    servers.map(({ name }) => name),
  );
  const preferred = merged.models[String(merged.default_model)]?.id ?? null;
  return {
    clashes,
    merged: {
      ...merged,
      models,
      default_model: file.default_model === null && preferred === models[0]?.id ? null : preferred,
      mcp_servers: Object.fromEntries(servers.map(({ name, ...server }) => [name, server])),
      rules: file.rules,
      accepted_plan_rules: file.accepted_plan_rules,
    },
  };
}
