import { clipboard, globalShortcut } from "electron";
import { Halt, messageOf } from "../../engine/core/halt.ts";
import { VERSION } from "../../engine/core/version.ts";
import type { Ledger } from "../../engine/ledger/ledger.ts";
import { OutsideAgents } from "../../engine/outside/outside-agents.ts";
import { runProgram } from "../../engine/outside/program/index.ts";
import { PlanReader } from "../../engine/plan/reader.ts";
import { personAt } from "../../engine/policy/approvals/person.ts";
import type { ApprovalRequest } from "../../engine/policy/approvals/requests.ts";
import { EnvKeeper } from "../../engine/python-env/keeper.ts";
import { ParkedRuns } from "../../engine/run/continuing/parked-runs.ts";
import { previewThread } from "../../engine/run/dry-run/previews.ts";
import { Engine } from "../../engine/run/engine.ts";
import { type AppState, CALLS, type CallName } from "../shared/ipc.ts";
import { ApiKeys } from "./api-keys.ts";
import { Attention } from "./attention.ts";
import { authoringCalls } from "./calls/authoring.ts";
import { changeCalls } from "./calls/changes.ts";
import type { CallContext, Calls } from "./calls/context.ts";
import { dryRunCalls } from "./calls/dry-run.ts";
import { ledgerCalls } from "./calls/ledger.ts";
import { planCalls } from "./calls/plans.ts";
import { pythonEnvCalls } from "./calls/python-env.ts";
import { reportCalls } from "./calls/reports.ts";
import { ruleCalls } from "./calls/rules.ts";
import { runCalls } from "./calls/runs.ts";
import { scratchCalls } from "./calls/scratch.ts";
import { serverCalls } from "./calls/servers.ts";
import { settingsCalls } from "./calls/settings.ts";
import { unattendedCalls } from "./calls/unattended.ts";
import { Documents } from "./documents.ts";
import { inputRefusal } from "./input-faults.ts";
import { replyOf } from "./ipc.ts";
import { keepAwake } from "./keep-awake.ts";
import { systemKeychain } from "./keychain.ts";
import { installMenu, KILL_KEYS } from "./menu.ts";
import { Pushes } from "./pushes.ts";
import { guardQuitting } from "./quitting.ts";
import type { MainWindow } from "./window.ts";

/** How often the app looks for runs whose process has died. */
const INDEXING_MS = 10_000;
const RECOVERY_MS = 2000;
/** The tray is slow to set up, and can wait until the window is usable. */
const TRAY_DELAY_MS = 500;

export interface Services {
  answer(name: unknown, input: unknown): unknown;
  openFile(file: string): void;
}

function validated(calls: Calls): Services["answer"] {
  return (name, input) => {
    if (typeof name !== "string" || !Object.hasOwn(CALLS, name))
      throw new Halt("G6_E_INPUT_VALIDATION", "There is no such call.");
    const parsed = CALLS[name as CallName].input.safeParse(input);
    if (!parsed.success) throw inputRefusal(name, parsed.error);
    return calls[name as CallName](parsed.data as never);
  };
}

/** Joins the engine to the window, the menus, the tray and the socket for outside agents. */
export async function startServices(home: string, window: MainWindow, ledger: Promise<Ledger>): Promise<Services> {
  const { browser } = window;
  if (!browser) throw new Error("The window is gone.");
  const keys = new ApiKeys(home, systemKeychain);
  const [engine] = await Promise.all([
    Engine.open({
      host: "app",
      home,
      ledger,
      keyOf: (model) => keys.keyOf(model),
      vault: keys,
      asksAtCeilings: true,
      runProgram,
    }),
    keys.load(),
  ]);
  const outside = new OutsideAgents(engine);
  const socket = await outside.open().then(
    (close) => ({ close, problem: null }),
    (error: unknown) => ({ close: () => {}, problem: messageOf(error) }),
  );
  const { remoteRuns } = outside;
  const parked = new ParkedRuns(engine);
  const requests = (): ApprovalRequest[] =>
    [...parked.requests(), ...engine.desk.requests()].sort((a, b) => a.opened_at - b.opened_at);
  const keeper = new EnvKeeper(engine);
  const person = personAt("window");
  const [documents, plans, previews] = [new Documents(home), new PlanReader(), previewThread()];
  const context: CallContext = {
    engine,
    parked,
    remoteRuns,
    person,
    keys,
    documents,
    plans,
    previews,
    browser,
  };

  const kill = (how: string): Promise<string[]> => engine.stop.engage(`${person.by} pressed the kill switch${how}`);
  const kill_shortcut = {
    keys: KILL_KEYS,
    global: globalShortcut.register(KILL_KEYS, () => void kill(" by its shortcut")),
  };
  const state = (): AppState => {
    const problem = engine.ledgerProblem;
    return {
      version: VERSION,
      data_folder: home,
      platform: process.platform,
      kill_shortcut,
      socket_problem: socket.problem,
      stop: engine.stop.state,
      requests: requests(),
      grants: [...engine.grants.list(), ...remoteRuns.grants],
      steerable: [...engine.runs.keys(), ...remoteRuns.runIds],
      ledger_problem: problem && {
        code: problem.code,
        message: problem.message,
        suggested_action: problem.suggested_action,
      },
    };
  };
  const pushes = new Pushes(window, state);
  installMenu(
    (push) => pushes.send(push),
    () => void kill(" in the menu"),
  );
  const attention = new Attention(window, {
    kill: () => void kill(" in the tray"),
    showRequest(request_id) {
      window.show();
      pushes.send({ type: "show", screen: "approvals", request_id });
    },
  });
  const onChange = (): void => {
    pushes.soon();
    // Deferred, so that updating the tray never delays the kill switch.
    setImmediate(() => attention.update(requests(), engine.stop.state.standing));
  };
  engine.on("change", onChange).on("stream", (chunk) => pushes.chunk(chunk));
  setTimeout(onChange, TRAY_DELAY_MS);
  keepAwake(engine, remoteRuns);
  if (!engine.ledgerProblem) {
    engine.ledger.watch((events, runs) => {
      pushes.events(events, runs);
      engine.webhooks.hearOfCrashes(events, runs);
    });
    void parked.watch();
    // Errors are ignored here, because the next write to the ledger reports them.
    setInterval(() => engine.ledger.recover().catch(() => {}), RECOVERY_MS);
    setInterval(() => engine.ledger.index().catch(() => {}), INDEXING_MS);
  }
  let unsavedSettings = false;
  guardQuitting(window, {
    liveRuns: () => engine.runs.size,
    unsavedPlan: () => documents.unsaved,
    unsavedSettings: () => unsavedSettings,
    async shutDown() {
      socket.close();
      await Promise.all([engine.close(), keeper.cancel(), plans.close(), previews.close()]);
    },
  });

  const calls: Calls = {
    ...ledgerCalls(context),
    ...changeCalls(context),
    ...runCalls(context),
    ...ruleCalls(context),
    ...reportCalls(context),
    ...planCalls(context),
    ...dryRunCalls(context),
    ...scratchCalls(context),
    ...authoringCalls(context),
    ...settingsCalls(context),
    ...serverCalls(context),
    ...unattendedCalls(context),
    ...pythonEnvCalls(context, keeper),
    appState() {
      pushes.pageIsListening();
      return state();
    },
    setUnsavedSettings({ unsaved }) {
      unsavedSettings = unsaved;
      return null;
    },
    engageStop: () => kill(""),
    rearm: ({ confirmation }) => engine.stop.rearm(confirmation, person).then(() => null),
    async copyText({ text }) {
      await clipboard.writeText(text);
      return null;
    },
  };
  return {
    answer: validated(calls),
    openFile: (file) =>
      void replyOf(() => documents.open(file)).then((opened) => pushes.send({ type: "plan", opened })),
  };
}
