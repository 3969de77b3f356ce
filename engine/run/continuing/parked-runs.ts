import { digestOf } from "../../core/digest.ts";
import { Halt, orThrow } from "../../core/halt.ts";
import type { NewEvent, RunEvent } from "../../ledger/events.ts";
import { parsePlan } from "../../plan/load.ts";
import { misfit } from "../../policy/approvals/desk.ts";
import type { Answer, ApprovalRequest, Person } from "../../policy/approvals/requests.ts";
import type { Engine, StartOptions } from "../engine.ts";

/** How long a click waits for the continued run to come to its question. */
const CLICK_MS = 600_000;
const CHANGING: readonly RunEvent["kind"][] = ["run_started", "run_finished", "runs_deleted"];

interface Click {
  card: ApprovalRequest;
  answer: Answer;
  person: Person;
  at: number;
}

/** A parked run that a click has continued. Its other cards may be clicked before the window hears of that. */
interface Continuing {
  cards: ApprovalRequest[];
  clicks: Set<Click>;
  /** The cards whose task has since started again, or done something new. A click on one answers nothing. */
  movedOn: Set<string>;
  started: Promise<string>;
  run_id?: string;
}

/** Stands for all that a person decides on. Ids and times are left out, and so is what only counts other work. */
function questionOf(request: ApprovalRequest): string {
  const { kind, node_id, item, scope } = request;
  if (kind === "ceiling") return scope;
  const place = [kind, node_id, item?.label];
  if (kind === "review") return digestOf([place, scope, request.checks, request.can_undo]);
  if (kind !== "tool_call") return digestOf([place, scope]);
  const { call, state, effect, rule, diff } = request;
  return digestOf([place, call.tool, call.arguments, state, effect, rule, diff]);
}

/** Starts a linked run on the plan and the model that a run had. */
export async function goOnFrom(engine: Engine, runId: string, more: StartOptions): ReturnType<Engine["start"]> {
  const plan = (await engine.ledger.view(runId))?.started.plan;
  if (!plan) throw new Halt("G6_E_RUN_UNKNOWN", `There is no run ${runId}.`);
  const options = { ...more, continues: runId, acceptGaps: true };
  return engine.start(await engine.prepare(orThrow(parsePlan(plan.text, plan.path)), options), options);
}

/** The cards of parked runs, for the window. A click is kept in memory only, and only for the very same question. */
export class ParkedRuns {
  readonly #engine: Engine;
  readonly #continuing = new Map<string, Continuing>();
  #cards: ApprovalRequest[] = [];
  #reading: Promise<void> = Promise.resolve();

  constructor(engine: Engine) {
    this.#engine = engine;
    engine.on("change", () => this.#deliver());
  }

  /** Follows the ledger, whichever process parks or continues a run. */
  watch(): Promise<void> {
    this.#engine.ledger.watch((events) => {
      if (events.some(({ kind }) => CHANGING.includes(kind))) void this.#read();
    });
    return this.#read();
  }

  requests(): ApprovalRequest[] {
    return this.#engine.stop.state.standing ? [] : this.#cards;
  }

  has(requestId: string): boolean {
    return this.#cardOf(requestId) !== undefined;
  }

  /** Continues the card's run, and returns the new one's id. */
  async answer(requestId: string, answer: Answer, person: Person): Promise<string> {
    const card = this.#cardOf(requestId);
    if (!card)
      throw new Halt("G6_E_REQUEST_CLOSED", "This request is no longer waiting, so your answer changed nothing.");
    const fault = misfit({ request: card }, answer);
    if (fault) throw new Halt("G6_E_INPUT_VALIDATION", fault);
    const continuing = this.#continuing.get(card.run_id) ?? this.#continue(card.run_id);
    continuing.cards = continuing.cards.filter((each) => each.request_id !== requestId);
    continuing.clicks.add({ card, answer, person, at: Date.now() });
    this.#deliver();
    return continuing.started;
  }

  #cardOf(requestId: string): ApprovalRequest | undefined {
    const waiting = this.#cards.filter(({ run_id }) => !this.#continuing.has(run_id));
    const cards = [...waiting, ...[...this.#continuing.values()].flatMap(({ cards }) => cards)];
    return cards.find(({ request_id }) => request_id === requestId);
  }

  #continue(runId: string): Continuing {
    const cards = this.#cards.filter(({ run_id }) => run_id === runId);
    const labels = new Map<number | undefined, string>();
    const onEvent = (event: NewEvent): void => {
      continuing.run_id = event.run_id;
      if (event.kind === "item_started") labels.set(event.batch_item, event.label);
      const startsAgain = (event.kind === "node_started" || event.kind === "item_task_started") && !event.resumes;
      if (!startsAgain && event.kind !== "model_called" && event.kind !== "tool_started") return;
      for (const { request_id, kind, node_id, item } of cards) {
        const isOwn = node_id === event.node_id && item?.label === labels.get(event.batch_item);
        if (isOwn && kind !== "ceiling") continuing.movedOn.add(request_id);
      }
    };
    const forget = (): void => void this.#continuing.delete(runId);
    const started = goOnFrom(this.#engine, runId, { onEvent, keepsFailed: true });
    started.then(({ finished }) => finished).then(forget, forget);
    const continuing: Continuing = {
      cards,
      clicks: new Set(),
      movedOn: new Set(),
      started: started.then(({ run }) => run.id),
    };
    this.#continuing.set(runId, continuing);
    return continuing;
  }

  #deliver(): void {
    for (const { clicks, movedOn, run_id } of this.#continuing.values())
      for (const click of clicks) {
        const { card, answer, person, at } = click;
        const isSame = (request: ApprovalRequest): boolean =>
          request.run_id === run_id &&
          request.kind === card.kind &&
          (card.kind === "ceiling" ? request.scope === card.scope : request.item?.label === card.item?.label);
        const request = this.#engine.desk.requests().find(isSame);
        if (!request) continue;
        clicks.delete(click);
        if (movedOn.has(card.request_id) || Date.now() - at > CLICK_MS) continue;
        try {
          if (questionOf(request) === questionOf(card)) this.#engine.desk.decide(request.request_id, answer, person);
        } catch {
          // Edited arguments do not fit the tool. The new card stays, and checks the next edit as it is made.
        }
      }
  }

  #read(): Promise<void> {
    this.#reading = this.#reading
      .then(async () => {
        this.#cards = await this.#engine.ledger.parkedRequests();
        this.#engine.emit("change");
      })
      // The next write to the ledger reports its failure.
      .catch(() => {});
    return this.#reading;
  }
}
