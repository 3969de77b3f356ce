import { z } from "zod";

export const STARTER_PACKAGES = ["pandas", "matplotlib", "openpyxl", "pytest"];

const NAME = "[a-z0-9](?:[\\w.-]*[a-z0-9])?";
const VERSION = "(?:[=~!<>]=|[<>])\\d[\\w.*+!]*";
const REQUIREMENT = new RegExp(`^${NAME}(?:\\[${NAME}(?:,${NAME})*\\])?(?:${VERSION}(?:,${VERSION})*)?$`, "i");
/** pip takes a name that ends like this for a file. */
const ARCHIVE = /\.(whl|zip|tar|gz|tgz|bz2|tbz|xz|txz|lz|tlz|lzma)(\[|$)/i;

const isRequirement = (text: string): boolean => text.length <= 200 && REQUIREMENT.test(text) && !ARCHIVE.test(text);

/** Why pip may not be given these, or null. Options, addresses and paths never reach it. */
export function namesFault(names: string[]): string | null {
  const bad = names.find((name) => !isRequirement(name));
  return bad === undefined ? null : `"${bad.slice(0, 200)}" is not a package's name, such as scipy or scipy==1.13.1.`;
}

/** The one spelling of a name, since pip ignores case and takes `-`, `_` and `.` alike. */
export const plainName = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "-");

export const EnvChange = z.discriminatedUnion("action", [
  /** Also mends. It leaves a whole environment as it is. */
  z.strictObject({ action: z.literal("make") }),
  z.strictObject({ action: z.enum(["add", "remove"]), names: z.array(z.string().max(4096)).min(1).max(100) }),
]);
export type EnvChange = z.infer<typeof EnvChange>;
