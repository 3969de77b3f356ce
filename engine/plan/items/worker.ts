import { serve } from "../../core/threads/serve.ts";
import { ItemList } from "./list.ts";

const list = new ItemList();

serve(({ method, args }) => Reflect.get(list, method).apply(list, args));
