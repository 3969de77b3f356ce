// The promises, held against the world and the ledger after each move.
import { deepStrictEqual, ok } from "node:assert";
import { draftsOf, endOf, eventsOf, lineOf, type Model, type RunModel } from "./model.ts";
import { CHOSEN_MODEL } from "./script.ts";
import type { Recorded, Stage } from "./stage.ts";
import type { Action } from "./world.ts";

/** Nothing in a sequence fills a ceiling or breaks the disk. */
const EXPECTED_ENDS = /STOPPED|INTERRUPTED|PARKED|REJECTED|UNCHECKED|SELF_REPORTED|APPROVAL_REQUIRED/;

function isStartOf(action: Action, event: Recorded): boolean {
  if (!("ticket" in action)) return event.kind === "model_called" && event.item === action.item;
  if (action.did === "effect") return event.kind === "tool_started" && event.call.arguments.ticket === action.ticket;
  return event.kind === "turn_given" && event.note === action.ticket;
}

function checkModelCall(run: RunModel, call: Extract<Action, { task: string }>, start: Recorded): void {
  ok(call.model === CHOSEN_MODEL, `A continuation changed the model to ${call.model}.`);
  const redone = lineOf(run).some(
    (each) => each !== run && draftsOf(each).some(({ node_id }) => node_id === call.task),
  );
  ok(!redone, "A continuation redid a task that had a draft.");
  const notes = lineOf(run).flatMap((each) => each.notes);
  for (const text of call.notes) {
    const note = notes.find((each) => each.text === text);
    ok(note?.task === call.task, "A note reached a task that it was not meant for.");
    note.heard = true;
  }
  for (const { text, task, mark } of notes)
    if (task === call.task && mark < start.id) ok(call.notes.includes(text), "A model call left out its task's note.");
}

function passedBeforeParking(run: RunModel, task: string | null): boolean {
  const { earlier } = run;
  if (!earlier) return false;
  const started = eventsOf(run, "node_started").find(({ node_id }) => node_id === task);
  if (started && !started.resumes) return false;
  return earlier.yeses.some(({ to }) => to === task) || passedBeforeParking(earlier, task);
}

function checkAction(model: Model, action: Action): void {
  const owner = "ticket" in action ? model.tickets.get(action.ticket) : undefined;
  // A call that was parked is made in a run that continues its owner.
  const maker = model.runs.find(
    (each) => owner && lineOf(each).includes(owner.run) && each.events.some((event) => isStartOf(action, event)),
  );
  const run = "run_id" in action ? model.runs.find(({ id }) => id === action.run_id) : (maker ?? owner?.run);
  const what = `${action.did} (${run?.way})`;
  ok(run, `A run that never started went on to this: ${what}.`);
  const start = run.events.find((event) => isStartOf(action, event));
  ok(start && start.id <= action.head, `This was not on record before it happened: ${what}.`);

  // What was on record before a kill or a pause was in flight. A retry has no record of its own.
  const isRetry = action.did === "retry";
  const follows = (mark: number): boolean => (isRetry ? action.head >= mark : start.id > mark);
  const yesTo = (to: string | null): boolean => run.yeses.some((yes) => yes.to === to && follows(yes.mark));
  if (run.kill && !(isRetry && run.kill.loose)) ok(!follows(run.kill.mark), `This came after a kill: ${what}.`);
  if (run.pause && follows(run.pause.mark)) ok(--run.pause.steps >= 0, `This came in a pause, with no Step: ${what}.`);
  if (isRetry) return;

  if (run.breakpoint && follows(run.breakpoint.mark))
    ok(yesTo(start.node_id) || passedBeforeParking(run, start.node_id), `This passed a breakpoint: ${what}.`);
  const name = "ticket" in action ? action.ticket : `${action.run_id} ${action.item}`;
  ok(!model.done.has(name), `This happened twice: ${what}.`);
  model.done.add(name);
  if (owner?.held) ok(yesTo(name), `A held call ran with no yes: ${what}.`);
  if ("task" in action) checkModelCall(run, action, start);
}

/** A Step that a breakpoint holds up is still owed. */
function checkStepWasTaken({ hosts }: Model, run: RunModel): void {
  const { pause, card } = run;
  if (!pause || run.kill || run.orphaned || endOf(run) || hosts[run.host].state !== "awake") return;
  if (card?.kind === "breakpoint") return;
  ok(pause.loose || pause.steps === 0, "A Step released no action.");
  Object.assign(pause, { steps: 0, loose: false });
}

function checkNotes(run: RunModel): void {
  const missed = eventsOf(run, "note_missed").map(({ text }) => text);
  const finished = eventsOf(run, "node_finished").map(({ node_id }) => node_id);
  for (const { text, task, heard } of run.notes)
    if (!run.cutShort && (endOf(run) || finished.includes(task)))
      ok(heard || missed.includes(text), `A note was lost, and nobody was told (${run.way}).`);
}

function checkKeptDrafts(run: RunModel): void {
  if (!run.earlier || run.cutShort || run.hurried) return;
  const answers = (of: RunModel): string[] => draftsOf(of).map(({ output }) => output);
  const before = answers(run.earlier);
  deepStrictEqual(answers(run).slice(0, before.length), before, "A continuation lost a draft.");
}

function checkEnd(stage: Stage, run: RunModel): void {
  const end = endOf(run);
  if (!end) return;
  ok(EXPECTED_ENDS.test(end.code), `A run ended for no reason that a move gave: ${end.code} ${end.message}`);
  if (!run.kill?.loose) ok((end.status === "killed") === (run.kill !== null), `A run ended ${end.status}, wrongly.`);
  deepStrictEqual(stage.reservationsOf(run.id), [], "An ended run has money reserved.");
  const open = eventsOf(run, "request_opened").length - eventsOf(run, "request_closed").length;
  ok(open === 0 && run.card === null, "An ended run has an open request.");
  ok(eventsOf(run, "tool_called").length === eventsOf(run, "tool_finished").length, "A call has no single result.");
}

async function checkReceipt(stage: Stage, { runs, lastStop }: Model): Promise<void> {
  if (lastStop === null) return;
  const receipt = await stage.ledger.stopReceipt();
  for (const run of runs) {
    const [answered, unanswered] = [receipt.runs, receipt.unanswered].map((list) =>
      list.some(({ run_id }) => run_id === run.id),
    );
    const end = endOf(run);
    // It may have reached its own end first.
    if (run.kill?.loose && end?.status !== "killed") continue;
    const reached = run.kill?.stop === lastStop;
    ok((answered || unanswered) === reached, `The receipt ${reached ? "omits" : "wrongly lists"} a run (${run.way}).`);
    ok(!(end && unanswered), "The receipt still waits for a run that has ended.");
  }
}

/** Takes in what has happened since the last check. */
export async function checkPromises(stage: Stage, model: Model): Promise<void> {
  const { actions, events } = stage.news();
  for (const event of events) model.runs.find(({ id }) => id === event.run_id)?.events.push(event);
  for (const action of actions) checkAction(model, action);
  for (const run of model.runs) {
    checkStepWasTaken(model, run);
    checkNotes(run);
    checkKeptDrafts(run);
    // The cards were read before the ledger, and a stop may have reached the host in between.
    if (run.card && endOf(run)) {
      const { cards = [] } = model.hosts[run.host].state === "awake" ? await stage.hosts[run.host].ask("rest") : {};
      run.card = cards.find(({ run_id }) => run_id === run.id) ?? null;
    }
    checkEnd(stage, run);
  }
  for (const chain of new Set(events.map(({ run_id }) => run_id))) {
    const { faults } = await stage.ledger.verify(chain);
    deepStrictEqual(faults, [], "A hash chain is broken.");
  }
  await checkReceipt(stage, model);
}
