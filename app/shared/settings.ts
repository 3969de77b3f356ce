import { z } from "zod";
import { TypedSecrets } from "./server-secrets.ts";

const name = z.string().max(1000);
const Entry = z.looseObject({});
/** Checked as settings only once it is merged, so that a fault can be named in the screen's words. */
const Unchecked = z.looseObject({
  models: z.array(z.looseObject({ id: name })).optional(),
  default_model: name.nullish(),
  mcp_servers: z.record(z.string(), Entry).optional(),
});
export type Unchecked = z.infer<typeof Unchecked>;

/** The Settings screen's draft. Main takes no rule from it. */
export const SettingsDraft = z.strictObject({
  settings: Unchecked,
  /** The settings as they were when the draft began. Only what differs from them is saved. */
  base: Unchecked.optional(),
  /** By name. `saved_as` is the name in `base`. An empty key leaves the stored one, and null forgets it. */
  models: z
    .record(z.string(), z.strictObject({ saved_as: name.optional(), key: z.string().max(4096).nullish() }))
    .optional(),
  servers: z
    .record(z.string(), z.strictObject({ saved_as: name.optional(), secrets: TypedSecrets.optional() }))
    .optional(),
  /** Whose value stands in the clashes that the person has been shown. */
  settle: z.strictObject({ keep: z.enum(["draft", "file"]), ids: z.array(z.string()) }).optional(),
});
export type SettingsDraft = z.infer<typeof SettingsDraft>;

/** One setting that the draft and the file have both changed, each in its own way. */
export interface Clash {
  /** Changes when the file's value does. */
  id: string;
  place: string;
  draft: string;
  file: string;
}
