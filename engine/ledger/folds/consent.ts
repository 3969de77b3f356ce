import { plural } from "../../core/plural.ts";
import type { Consent } from "../../policy/approvals/requests.ts";

const LIMIT_WORDS: Record<Consent["limits"][number]["name"], (figure: number) => string> = {
  max_steps: (figure) => plural(figure, "model turn"),
  max_tool_calls: (figure) => plural(figure, "tool call"),
  max_working_seconds: (figure) => `${plural(Math.round(figure / 6) / 10, "minute")} of work`,
  max_files_changed: (figure) => plural(figure, "changed file"),
};

export const limitWords = ({ name, from, to }: Consent["limits"][number]): string =>
  `${LIMIT_WORDS[name](to)}, in place of ${LIMIT_WORDS[name](from).split(" ")[0]}`;

/** What a job asks for besides rules, under headings. */
export function consentSections({
  paths = [],
  read,
  variables,
  limits,
}: Pick<Consent, "read" | "variables" | "limits"> & Partial<Consent>): { title: string; lines: string[] }[] {
  return [
    {
      title: "Files",
      lines: paths.map(({ path, use, why }) => `${use === "input" ? "Read" : "Work in"} ${path}. ${why}`),
    },
    { title: "Its programs may read these, and all that is in them", lines: read },
    { title: "Its programs get these variables, which the model may then see", lines: variables },
    {
      title: "Higher limits for each task",
      lines: limits.map(limitWords),
    },
  ].filter(({ lines }) => lines.length > 0);
}
