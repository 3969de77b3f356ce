import type { z } from "zod";
import { Halt } from "../../engine/core/halt.ts";
import { Settings } from "../../engine/settings/schema.ts";
import { placeWords } from "../shared/setting-labels.ts";
import type { Unchecked } from "../shared/settings.ts";

type Path = (string | number)[];

function complaint(issue: z.core.$ZodIssue): string {
  if (issue.code === "invalid_key") return issue.issues[0]?.message ?? issue.message;
  if (issue.code === "invalid_type" && issue.expected === "int") return "must be a whole number";
  if (issue.code === "too_big")
    return `must be at most ${issue.maximum}${issue.origin === "string" ? " characters long" : ""}`;
  if (issue.code !== "too_small") return issue.message;
  if (issue.origin !== "number") return "must not be empty";
  return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
}

function refusal({ issues }: z.ZodError, placed: (path: Path) => Path): Halt {
  const faults = issues.slice(0, 10).map((issue) => {
    const [place, words] = [placeWords(placed(issue.path as Path)), complaint(issue)];
    return place === "" ? words : `${place}${/^(must|needs|is) /.test(words) ? "" : ":"} ${words}`;
  });
  return new Halt("G6_E_INPUT_VALIDATION", `${faults.join("; ")}.`);
}

/** What is wrong with a call's input, by the fields' labels. Some calls try one entry of settings before it is saved. */
export function inputRefusal(call: string, error: z.ZodError): Halt {
  return refusal(error, (path) => {
    const part = { model: "models", server: "mcp_servers" }[String(path[0])];
    if (part) return [part, "", ...path.slice(1)];
    return call === "testWebhook" ? ["webhooks", "", ...path] : path;
  });
}

export function checkedSettings(settings: Unchecked): Settings {
  const parsed = Settings.safeParse(settings);
  if (parsed.success) return parsed.data;
  throw refusal(parsed.error, (path) =>
    path[0] === "models" && typeof path[1] === "number" ? path.with(1, settings.models?.[path[1]]?.id ?? "") : path,
  );
}
