import { titleOf } from "../../plan/leaves.ts";
import type { Place } from "./earlier.ts";

/** What a person did to the earlier run, and may choose not to take along. */
export const CARRIED = ["pause", "breakpoints", "notes"] as const;
export type Carried = (typeof CARRIED)[number];

/** What continuing would keep and redo. */
export interface Forecast {
  kept: number;
  /** Tasks that have a draft, and are done again. */
  redone: (Place & { why: string })[];
  /** Whether a kept answer came from scripted replies. */
  scripted: boolean;
  /** The earlier run's model. */
  model: string | null;
  paused: boolean;
  breakpoints: number;
  notes: number;
}

const MOST_REDONE_NAMED = 5;

export function redoneWords(forecast: Forecast | null): string[] {
  const { redone = [] } = forecast ?? {};
  const more = redone.length - MOST_REDONE_NAMED;
  return [
    ...redone.slice(0, MOST_REDONE_NAMED).map(({ goal, why }) => `“${titleOf({ goal })}” is done again, as ${why}.`),
    ...(more > 0 ? [`So are ${more} more tasks that had a draft.`] : []),
  ];
}
