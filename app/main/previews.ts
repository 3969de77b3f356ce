import { Worker } from "node:worker_threads";
import { type Deferred, deferred } from "../../engine/deferred.ts";
import { BadInput, Halt } from "../../engine/policy/halt.ts";
import type { PlanPreview } from "../../engine/run/types.ts";
import type { Failure, PlanDocument } from "../shared/ipc.ts";

export interface PreviewQuestion {
  id: number;
  home: string;
  document: PlanDocument;
  model: string | null;
}

export type PreviewAnswer = { id: number } & ({ preview: PlanPreview } | { failure: Failure });

/** A plan is parsed again at every pause in typing. A large one takes long enough to hold up the kill switch. */
export class Previews {
  readonly #waiting = new Map<number, Deferred<PlanPreview>>();
  #worker: Worker | null = null;
  #asked = 0;

  preview(question: Omit<PreviewQuestion, "id">): Promise<PlanPreview> {
    const id = ++this.#asked;
    const answer = deferred<PlanPreview>();
    this.#waiting.set(id, answer);
    this.#worker ??= this.#start();
    this.#worker.postMessage({ ...question, id });
    return answer.promise;
  }

  async close(): Promise<void> {
    await this.#worker?.terminate();
  }

  #start(): Worker {
    return new Worker(new URL("./preview-worker.js", import.meta.url), { execArgv: [] })
      .on("message", (answer: PreviewAnswer) => {
        const waiting = this.#waiting.get(answer.id);
        this.#waiting.delete(answer.id);
        if ("preview" in answer) waiting?.resolve(answer.preview);
        else waiting?.reject(answer.failure.problems ? new BadInput(answer.failure.problems) : Halt.of(answer.failure));
      })
      .on("error", (error) => {
        this.#worker = null;
        for (const waiting of this.#waiting.values()) waiting.reject(error);
        this.#waiting.clear();
      });
  }
}
