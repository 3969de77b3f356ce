import type { ModelSettings } from "../engine/settings/schema.ts";
import { runBilledTask } from "../testing/billed-task.ts";
import { atMost, type Figure, short } from "./figure.ts";

const TURNS = 60;
const FILE_CHARS = 2000;

/** What the stand-in charged, output included. */
async function charged(entry: Partial<ModelSettings>): Promise<number> {
  const { status, code, server } = await runBilledTask({ turns: TURNS, fileChars: FILE_CHARS, entry });
  if (status !== "draft" || server.bills.length !== TURNS)
    throw new Error(`The task ended with ${code} after ${server.bills.length} turns.`);
  return server.charged();
}

export async function run(): Promise<Figure[]> {
  const cached = await charged({});
  const uncached = await charged({ prompt_caching: false });
  const name = `Cost of ${TURNS} turns that each read ${FILE_CHARS} characters`;
  return [
    atMost(name, cached / uncached, 0.25, "of the uncached price", `$${short(cached)} against $${short(uncached)}`),
  ];
}
