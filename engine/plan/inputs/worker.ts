import { serve } from "../../core/threads/serve.ts";
import { readInput } from "./read.ts";

const work = { readInput };
export type InputWork = typeof work;

serve(({ method, args }) => Reflect.get(work, method)(...args));
