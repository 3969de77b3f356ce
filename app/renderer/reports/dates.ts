import { dayOf, startOfDay } from "../../../engine/ledger/reports/report.ts";

const format = (options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat(undefined, options);
const DAY = { month: "short", day: "numeric" } as const;
const THIS_YEAR = format({ ...DAY, hour: "numeric", minute: "2-digit" });
export const FULL_DAY = format({ ...DAY, year: "numeric" });
const [SHORT_DAY, MONTH] = [format(DAY), format({ month: "short", year: "numeric" })];

/** Past this, a day's bar would be too thin to see. */
const MOST_DAYS = 93;
const MOST_MONTHS = 120;

/** Always with its day, and with its year in place of the time once that is not this one. */
export function dated(at: number): string {
  return (new Date(at).getFullYear() === new Date().getFullYear() ? THIS_YEAR : FULL_DAY).format(at);
}

export const datedByDay = (at: number): string =>
  (new Date(at).getFullYear() === new Date().getFullYear() ? SHORT_DAY : FULL_DAY).format(at);

/** Every day from `first` to `last`, or every month if those are too many. A `key` is what its days start with. */
export function periodsOf(
  first: string,
  last: string,
): { unit: "day" | "month"; periods: { key: string; label: string }[] } {
  if (startOfDay(first, MOST_DAYS) > startOfDay(last)) {
    const days = Array.from({ length: MOST_DAYS }, (_, later) => startOfDay(first, later));
    const periods = days.map((day) => ({ key: dayOf(day), label: SHORT_DAY.format(day) }));
    return { unit: "day", periods: periods.filter(({ key }) => key <= last) };
  }
  const end = startOfDay(last);
  const months = Array.from({ length: MOST_MONTHS }, (_, back) => new Date(end.getFullYear(), end.getMonth() - back));
  const periods = months.reverse().map((month) => ({ key: dayOf(month).slice(0, 7), label: MONTH.format(month) }));
  return { unit: "month", periods: periods.filter(({ key }) => key >= first.slice(0, 7)) };
}
