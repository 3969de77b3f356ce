import { crashRepeatedly } from "../testing/crash-harness.ts";
import type { Figure } from "./figure.ts";

export async function run(): Promise<Figure[]> {
  const { kills, payments, unknownOutcomes, faults } = await crashRepeatedly(200, 7);
  const measured =
    `${faults.length} faults over ${payments} effects, ${unknownOutcomes} of unknown outcome ${faults.join(" ")}`.trim();
  return [
    {
      name: `${kills} SIGKILLs of a live run`,
      measured,
      target: {
        text: "no fault, and an effect for every two kills",
        met: faults.length === 0 && payments >= kills / 2,
      },
    },
  ];
}
