import { serve } from "../../core/threads/serve.ts";
import { REPLY_READERS } from "./reader.ts";

serve(({ method, args }) => Reflect.get(REPLY_READERS, method)(...args));
