import { serve } from "../../core/threads/serve.ts";
import { resumeBelow, suspendBelow } from "../../sandbox/suspend.ts";
import { gitFolderOf, placeGit } from "./git.ts";
import { GuardedFiles } from "./guarded.ts";
import { toolchainsOf } from "./toolchains.ts";

const files = new GuardedFiles(process.argv.at(-1) ?? "");
const api = {
  guards: files.guards.bind(files),
  setAside: files.setAside.bind(files),
  toolchainsOf,
  gitFolderOf,
  placeGit,
  suspendBelow,
  resumeBelow,
};
export type DiskApi = typeof api;

serve(({ method, args }) => Reflect.get(api, method)(...args));
