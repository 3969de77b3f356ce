import type { Answer, ApprovalRequest } from "../engine/policy/approvals/requests.ts";
import { ParkedRuns } from "../engine/run/continuing/parked-runs.ts";
import { APPROVE, openHarness, PERSON, until } from "./harness.ts";

type Harness = Awaited<ReturnType<typeof openHarness>>;

/** Quits an app and opens it again, with the cards of its parked runs. */
export async function reopen({ engine, home, dir }: Harness) {
  await engine.close();
  const app = await openHarness({ home, dir, asksAtCeilings: true });
  const parked = new ParkedRuns(app.engine);
  await parked.watch();
  return {
    ...app,
    parked,
    /** Answers a parked card, and returns the id of the run that goes on. */
    async click(answer: Answer = APPROVE, card?: ApprovalRequest): Promise<string> {
      return parked.answer((card ?? (await until(() => parked.requests()[0]))).request_id, answer, PERSON);
    },
    ended: (runId: string) => until(async () => (await app.engine.ledger.view(runId))?.finished),
  };
}
