import { refusalOf } from "../../core/halt.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Engine, StartOptions } from "../engine.ts";
import type { Preparation } from "../preparation.ts";
import type { DryHost } from "./host.ts";
import { listOffers, type Offers } from "./servers.ts";

function ledgerOf(engine: Engine): Ledger | null {
  try {
    return engine.ledger;
  } catch {
    return null;
  }
}

/** An engine as a dry run sees it, with no server looked at. */
export async function quietHostOf(engine: Engine, { acceptGaps, park }: StartOptions = {}): Promise<DryHost> {
  const refusal = await engine.refusal();
  return {
    home: engine.home,
    ledger: ledgerOf(engine),
    refusal: refusal && refusalOf(refusal),
    asksAtCeilings: Boolean(park || engine.manner.asksAtCeilings),
    acceptsGaps: acceptGaps === true,
    offers: new Map(),
  };
}

/** Starts the plan's MCP servers, under the kill switch, only to see what they offer. */
export function lookAtServers(engine: Engine, preparation: Preparation, caller?: AbortSignal): Promise<Offers> {
  return engine.stop.guard((stop) =>
    listOffers(preparation, engine.manner.vault, AbortSignal.any([stop, ...(caller ? [caller] : [])])),
  );
}

/** For a dry run that someone has asked for outright. It looks at no server of a plan that cannot start anyway. */
export async function dryHostOf(
  engine: Engine,
  preparation: Preparation,
  { listsServers = true, signal, ...options }: StartOptions & { listsServers?: boolean; signal?: AbortSignal } = {},
): Promise<DryHost> {
  const looks = listsServers && preparation.obstacles.length === 0 && (await engine.refusal()) === null;
  // A stop or an interruption that cuts the look short leaves the servers unchecked.
  const offers = looks ? await lookAtServers(engine, preparation, signal).catch(() => null) : null;
  return { ...(await quietHostOf(engine, options)), ...(offers && { offers }) };
}
