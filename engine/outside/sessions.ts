import { refusalOf } from "../core/halt.ts";
import { planFromValue } from "../plan/from-value.ts";
import { type Leaf, layOut, titleOf } from "../plan/leaves.ts";
import { stopped } from "../policy/stop/kill-switch.ts";
import type { Engine } from "../run/engine.ts";
import type { Settings } from "../settings/schema.ts";
import { Session } from "./session.ts";
import { SOCKET_LIMITS } from "./socket/address.ts";
import type { CallVerdict, Received } from "./socket/protocol.ts";
import { type Caller, type Handlers, requireRoom } from "./socket/server.ts";

type SessionKey = Pick<Received<"call">, "source" | "session">;
type Opening = SessionKey & { title: string };

const keyOf = ({ source, session }: SessionKey): string => `${source}:${session}`;

/** The tool calls of agents that are seen through the hook or the proxy, as one run for each session. */
export class Sessions {
  readonly #engine: Engine;
  readonly #sessions = new Map<string, Promise<Session>>();
  /** Those of them that are on record. */
  readonly #ready = new Map<string, Session>();

  readonly #handsOver: boolean;

  /** With `handsOver`, a held call is left to the agent's own prompt. */
  constructor(engine: Engine, { handsOver = false } = {}) {
    this.#engine = engine;
    this.#handsOver = handsOver;
  }

  get size(): number {
    return this.#sessions.size;
  }

  handlers(): Handlers {
    return {
      call: (message, caller) => this.#call(message, caller),
      prompt: (message, caller) => this.#prompt(message, caller),
      end: (message) => this.#end(message),
      withdraw: async (message) => (await this.#existing(message))?.withdraw(message.call_id) ?? null,
      result: async (message) => (await this.#existing(message))?.result(message) ?? null,
    };
  }

  async closeAll(): Promise<void> {
    for (const session of this.#ready.values()) session.close();
    await Promise.all([...this.#ready.values()].map(({ run }) => run.ended));
  }

  async #call(message: Received<"call">, caller: Caller): Promise<CallVerdict> {
    try {
      const stop = this.#engine.stop.refusalNow();
      if (stop) throw stop;
      const { settings } = this.#engine.settings.read();
      const session = await this.#sessionFor(message, settings, caller);
      session.run.signal.throwIfAborted();
      return await session.call(message, settings, caller.gone);
    } catch (error) {
      const { code, message: reason } = refusalOf(error);
      return { verdict: code === "G6_E_STOPPED" ? "halted" : "refused", reason };
    }
  }

  async #prompt({ text, ...key }: Received<"prompt">, caller: Caller): Promise<null> {
    const { settings } = this.#engine.settings.read();
    const session = await this.#sessionFor({ ...key, title: titleOf({ goal: text }) }, settings, caller);
    session.prompt(text, settings);
    return null;
  }

  async #end(key: SessionKey): Promise<null> {
    const session = await this.#existing(key);
    session?.close();
    // A conversation that is resumed at once must find its old run gone.
    await session?.run.ended;
    return null;
  }

  async #existing(session: SessionKey): Promise<Session | undefined> {
    return this.#sessions.get(keyOf(session))?.catch(() => undefined);
  }

  #sessionFor(message: Opening, settings: Settings, caller: Caller): Promise<Session> {
    const key = keyOf(message);
    const known = this.#sessions.get(key);
    if (known) return known;
    this.#makeRoom();
    const opened = this.#open(message, settings, caller);
    this.#sessions.set(key, opened);
    const forget = (): void => {
      if (this.#sessions.get(key) !== opened) return;
      this.#sessions.delete(key);
      this.#ready.delete(key);
    };
    opened.then((session) => this.#ready.set(key, session) && session.run.ended).then(forget, forget);
    return opened;
  }

  /** An agent that crashes never says that it has left, so the longest quiet one gives way to a new one. */
  #makeRoom(): void {
    if (this.#sessions.size < SOCKET_LIMITS.open_runs) return;
    const [quietest] = [...this.#ready]
      .filter(([, session]) => session.dispensable)
      .sort(([, a], [, b]) => a.heardAt - b.heardAt);
    if (quietest) {
      const [key, session] = quietest;
      session.close();
      this.#sessions.delete(key);
      this.#ready.delete(key);
    }
    requireRoom(this.#sessions.size, "open_runs");
  }

  async #open(message: Opening, settings: Settings, { gone }: Caller): Promise<Session> {
    const { source } = message;
    const plan_key = keyOf(message);
    // From the ledger, so that a restart does not let a killed conversation back in.
    const earlier = await this.#engine.ledger.lastRunOf(plan_key);
    if (earlier?.status === "killed") throw stopped("a person blocked this session from further calls");
    // A turn that outlasts its run, as when the app opens or quits, goes on under the same title.
    const title = (source === "hook" && "tool" in message && earlier?.title) || message.title;
    const { frozen: plan, leaves } = layOut(planFromValue({ goal: title.trim() || source }));
    const start = { title, source, plan, plan_key, model: null, continues: null };
    const session = new Session(
      await this.#engine.begin(start, { leaves, settings }),
      leaves[0] as Leaf,
      this.#handsOver,
    );
    if (source === "proxy" && gone.aborted) session.close();
    if (source === "proxy") gone.addEventListener("abort", () => session.close());
    return session;
  }
}
