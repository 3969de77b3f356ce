import { serve } from "../../core/threads/serve.ts";
import { partOfFile, pictureContent, wholeFile } from "./content.ts";
import { edited, overwritten } from "./rewrite.ts";
import { search } from "./search.ts";

const work = { wholeFile, partOfFile, pictureContent, edited, overwritten, search };
export type FileWork = typeof work;

serve(({ method, args }) => Reflect.get(work, method)(...args));
