import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { Halt, messageOf } from "../../core/halt.ts";
import { Thread } from "../../core/threads/thread.ts";
import type { Lane } from "../../run/lane.ts";
import type { Task } from "../../run/task.ts";
import type {
  Api,
  CallVerdict,
  Oversight,
  ReadCall,
  Result,
  Turn,
  TurnEnd,
  TurnRequest,
  Upstream,
} from "../gateway/oversight.ts";
import type { GatewayApi } from "../gateway/worker.ts";
import { ModelCalls } from "./model-calls.ts";
import type { Providers } from "./providers.ts";
import type { ToolCalls } from "./tool-calls.ts";

const GIVEN_UP = new Halt("G6_E_INTERRUPTED", "The program gave the request up.");
const MOST_WARNINGS = 20;

/** One task's gateway: a server on a thread of its own, which asks here before it forwards or hands over anything. */
export class Gateway implements Oversight {
  /** Good for this gateway alone. Some SDKs check how a key starts. */
  readonly key = `sk-holdpoint-${randomBytes(24).toString("hex")}`;
  readonly models: ModelCalls;
  wasUsed = false;
  readonly #run: Lane;
  readonly #task: Task;
  readonly #providers: Providers;
  readonly #tools: ToolCalls;
  readonly #thread: Thread<GatewayApi>;
  readonly #exchanges = new Map<number, AbortController>();
  readonly #warned = new Set<string>();
  #closed = false;

  constructor(run: Lane, task: Task, providers: Providers, tools: ToolCalls) {
    this.#run = run;
    this.#task = task;
    this.#providers = providers;
    this.#tools = tools;
    this.models = new ModelCalls(run, task);
    this.#thread = new Thread({
      script: "outside/gateway/worker",
      argv: [],
      name: "The gateway",
      code: "G6_E_AGENT_FAILED",
      host: this,
      onLost: (why) => run.halt(why),
    });
  }

  /** Returns its port on loopback. */
  listen(): Promise<number> {
    return this.#thread.method("listen")(this.key);
  }

  /** Ends every request, to the program and to the provider. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const exchange of this.#exchanges.keys()) this.endExchange(exchange);
    await this.#thread.close();
    this.models.close(messageOf(this.#run.signal.reason ?? "The program ended."));
  }

  upstream(api: Api, model: string): Upstream {
    this.#run.signal.throwIfAborted();
    this.wasUsed = true;
    try {
      return this.#providers.route(api, model).upstream;
    } catch (error) {
      if (error instanceof Halt) this.warn(`${error.message} ${error.suggested_action}`);
      throw error;
    }
  }

  beginTurn(exchange: number, request: TurnRequest): Promise<Turn> {
    return this.models.begin(request, this.#providers.route(request.api, request.model), this.#signalOf(exchange));
  }

  text(item: number, text: string): void {
    this.models.text(item, text);
  }

  endTurn(item: number, end: TurnEnd): void {
    this.models.end(item, end);
  }

  allowProviderTools(exchange: number, tools: ReadCall[]): Promise<string | null> {
    return this.#tools.allowProviderTools(tools, this.#signalOf(exchange));
  }

  decide(exchange: number, step: number, calls: ReadCall[]): Promise<CallVerdict[]> {
    return this.#tools.decide(exchange, step, calls, this.#signalOf(exchange));
  }

  async handOver(exchange: number): Promise<void> {
    await this.#run.flush();
    this.#signalOf(exchange).throwIfAborted();
    this.#tools.handOver(exchange);
  }

  endExchange(exchange: number): void {
    this.#exchanges.get(exchange)?.abort(GIVEN_UP);
    this.#exchanges.delete(exchange);
    this.#tools.endExchange(exchange);
  }

  results(results: Result[]): void {
    if (!this.#closed) this.#tools.results(results);
  }

  warn(message: string): void {
    if (this.#closed || this.#warned.has(message) || this.#warned.size >= MOST_WARNINGS) return;
    this.#warned.add(message);
    this.#task.warn(message);
  }

  #signalOf(exchange: number): AbortSignal {
    if (this.#closed) throw GIVEN_UP;
    const known = this.#exchanges.get(exchange) ?? new AbortController();
    setMaxListeners(0, known.signal);
    this.#exchanges.set(exchange, known);
    return known.signal;
  }
}
