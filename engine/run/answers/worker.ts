import { serve } from "../../core/threads/serve.ts";
import { ANSWER_READERS } from "./reader.ts";

serve(({ method, args }) => Reflect.get(ANSWER_READERS, method)(...args));
