// A host's process: a station that takes its orders from the test.
import { refusalOf } from "../../engine/core/halt.ts";
import type { Order, Report } from "./host-process.ts";
import { Station } from "./station.ts";

const station = new Station();
const report = (message: Report): unknown => process.send?.(message);

process.on("message", async ({ id, method, args }: Order) => {
  try {
    report({ id, value: await Reflect.apply(station[method], station, args) });
  } catch (error) {
    const { code, message } = refusalOf(error);
    report({ id, failure: `${code}: ${message}` });
  }
});
process.on("disconnect", () => process.exit());
