import { expect, onTestFinished, test } from "vitest";
import { listeningModel, openHarness, PERSON } from "../../testing/harness.ts";
import { deferred } from "../core/deferred.ts";
import { Engine } from "./engine.ts";

test("a retry does not go out after a stop that its process slept through", async () => {
  const { engine, home, start } = await openHarness();
  const [backingOff, goOn] = [deferred(), deferred()];
  const scripted = listeningModel(["Done"]);
  const { finished } = await start(
    { goal: "Try twice" },
    {
      ...scripted,
      async complete(request) {
        backingOff.resolve();
        await goOn.promise;
        await request.beforeRetry?.();
        return scripted.complete(request);
      },
    },
  );
  await backingOff.promise;
  // As a suspended process finds it: STOP has come and gone, and only the ledger tells.
  const other = await Engine.open({ host: "cli", home });
  onTestFinished(() => other.close());
  await other.ledger.appendToSystem({ kind: "stop_engaged", reason: "a drill" });
  await other.ledger.appendToSystem({ kind: "rearmed", ...PERSON });
  goOn.resolve();
  expect((await finished).status).toBe("killed");
  expect(scripted.asked).toEqual([]);
  expect(engine.stop.state.engaged).toBe(true);
});
