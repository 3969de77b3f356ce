import { Halt, type Refusal, refusalOf } from "../../core/halt.ts";
import type { NewEvent } from "../../ledger/events.ts";
import type { Leaf } from "../../plan/leaves.ts";
import { WAITING_FOR_ROOM } from "../../policy/budget/controls.ts";
import { concludeFromRefusal } from "../conclusion.ts";
import type { LiveRun } from "../live-run.ts";
import type { Preparation } from "../preparation.ts";
import { runLeaves, type Walk } from "../walk.ts";
import { type DryHost, withDryRun } from "./host.ts";
import { specsOf, uncheckedServers } from "./servers.ts";
import { standIn } from "./stand-in.ts";
import { type Finding, type FirstCall, NOT_CHECKED } from "./types.ts";

/** A batch that goes on after a failure could otherwise take a dry run through every item. */
const MOST_ITEMS_TRIED = 20;
const OVER = new Halt("G6_E_AGENT_DRY_RUN", "The dry run has seen all that it can.");

export interface Trial {
  first_call: FirstCall;
  findings: Finding[];
  unpriced_models: string[];
}

const notChecked = (node_id: string | null, message: string): Finding => ({
  severity: "warns",
  node_id,
  code: NOT_CHECKED,
  message,
  suggested_action: "",
});

/** Follows a dry run's events, and ends it at the first model call or at what it cannot see past. */
class Watch {
  run: LiveRun | null = null;
  /** Null for as long as the run's own code has not been cut short. */
  end: FirstCall | null = null;
  leaf: Leaf | null = null;
  readonly findings: Finding[] = [];
  nodeId: string | null = null;
  unpriced: string[] = [];
  askedForMore = false;
  readonly failedItems: Finding[] = [];

  /** The first end stands. */
  cut(end: FirstCall, finding?: Finding): void {
    if (this.end) return;
    this.end = end;
    if (finding) this.findings.push(finding);
    this.run?.halt(OVER);
  }

  hear(event: NewEvent): void {
    if (this.end) return;
    const { node_id } = event;
    const unknown = { outcome: "unknown", node_id } as const;
    if (event.kind === "node_started") this.nodeId = node_id;
    else if (event.kind === "controls_read") this.unpriced = event.gauges.flatMap(({ unpriced = [] }) => unpriced);
    else if (event.kind === "request_opened") this.askedForMore ||= event.request.kind === "ceiling";
    else if (event.kind === "notice" && event.message.startsWith(WAITING_FOR_ROOM)) {
      const message = `It would first wait for room under${event.message.slice(WAITING_FOR_ROOM.length)}`;
      const suggested_action = "It goes on by itself, if there is room once other calls have ended or aged.";
      this.cut(unknown, { severity: "warns", node_id, code: "G6_E_RESOURCE_LIMIT", message, suggested_action });
    } else if (event.kind === "item_finished" && event.state === "failed") {
      const { code, label, message, suggested_action } = event;
      this.failedItems.push({
        severity: "warns",
        node_id,
        code,
        message: `The item ${label} will fail. ${message}`,
        suggested_action,
      });
      if (this.failedItems.length >= MOST_ITEMS_TRIED)
        this.cut(unknown, notChecked(node_id, `The first ${MOST_ITEMS_TRIED} items fail, and no more were tried.`));
    }
  }
}

async function walkDry(walk: Walk, { leaves }: Preparation, watch: Watch): Promise<Refusal & { status: string }> {
  const { run, files, toolbox, continuation } = walk;
  watch.run = run;
  const dry = standIn(walk, {
    reached(leaf, input_tokens) {
      watch.leaf ??= leaf;
      watch.cut({ outcome: "reached", node_id: leaf.node_id, input_tokens });
      throw OVER;
    },
    cannotSee({ node_id }, why) {
      watch.cut({ outcome: "unknown", node_id }, notChecked(node_id, why));
      throw OVER;
    },
  });
  try {
    if (continuation.earlier?.follow_up) continuation.requireConversation(leaves, files);
    await files.look({ digests: continuation.earlier !== null });
    await toolbox.reachAhead(
      leaves.map((leaf) => specsOf([leaf])),
      run,
    );
    return await runLeaves({ ...walk, dry }, leaves);
  } catch (error) {
    return concludeFromRefusal(refusalOf(error));
  }
}

/** Walks the plan with the run's own code, from its start to where a model would first be asked. */
export async function tryFirstCall(preparation: Preparation, host: DryHost): Promise<Trial> {
  const { files, continuation, leaves } = preparation;
  const unread = (files?.unread ?? []).map((path) =>
    notChecked(
      null,
      `${path} is read only once you approve, so it is not known whether it can be, or fits the ceilings.`,
    ),
  );
  const unseen: Trial = { first_call: { outcome: "unknown", node_id: null }, findings: unread, unpriced_models: [] };
  // Which answers are kept, and so which task comes first, depends on what those inputs hold.
  if (unread.length > 0 && continuation.earlier) return unseen;
  const watch = new Watch();
  const ending = await withDryRun(
    preparation,
    host,
    (walk) => walkDry(walk, preparation, watch),
    (event) => watch.hear(event),
  );
  if (!ending) return unseen;
  const { end, nodeId: node_id } = watch;
  if (!end && ending.status !== "draft") {
    const { code, message } = ending;
    const advice = ending.suggested_action.replace(", then continue the run.", ".");
    const suggested_action = watch.askedForMore
      ? `${advice} Otherwise the run asks you for a higher one at once.`
      : advice;
    const isUnpriced = [ending, ...watch.failedItems].some((each) => each.code === "G6_E_PRICE_UNKNOWN");
    return {
      first_call: { outcome: "stopped", node_id, code },
      findings: [{ severity: "stops", node_id, code, message, suggested_action }, ...unread],
      unpriced_models: isUnpriced ? [...new Set(watch.unpriced)] : [],
    };
  }
  // A remote server is reached before the first task, whichever task it belongs to.
  const before = leaves.filter(
    (leaf) =>
      leaf === watch.leaf || [...preparation.toolbox.serversOf(specsOf([leaf])).values()].some(({ url }) => url),
  );
  const isSure = unread.length + uncheckedServers(preparation, host.offers, before).length === 0;
  return {
    first_call: isSure ? (end ?? { outcome: "none", node_id: null }) : { outcome: "unknown", node_id },
    findings: [...watch.findings, ...watch.failedItems.slice(0, 3), ...unread],
    unpriced_models: [],
  };
}
