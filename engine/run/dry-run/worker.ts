import { orThrow } from "../../core/halt.ts";
import { serve } from "../../core/threads/serve.ts";
import { parsePlan } from "../../plan/load.ts";
import type { PlanText } from "../../plan/worker.ts";
import type { Earlier } from "../earlier.ts";
import { prepare } from "../preparation.ts";
import { previewOf } from "./preflight.ts";
import type { PlanPreview } from "./types.ts";

const work = {
  preview: async (
    { text, path }: PlanText,
    home: string,
    model: string | null,
    earlier: Earlier | null,
  ): Promise<PlanPreview> => previewOf(await prepare(orThrow(parsePlan(text, path)), home, { model, earlier })),
};
export type PreviewWork = typeof work;

serve(({ method, args }) => Reflect.get(work, method)(...args));
