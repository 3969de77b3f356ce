import { serve } from "../../core/threads/serve.ts";
import { ItemList, type ListMode } from "./list.ts";

const list = new ItemList(process.argv[2] as ListMode);

serve(({ method, args }) => Reflect.get(list, method).apply(list, args));
