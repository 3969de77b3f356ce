import { userInfo } from "node:os";
import type { Person } from "./requests.ts";

/** The account that this process runs under, which is all that Holdpoint knows of who is there. */
export function personAt(via: Person["via"]): Person {
  try {
    return { by: userInfo().username, via };
  } catch {
    // Containers often run under a uid that has no name.
    return { by: `uid ${process.getuid?.()}`, via };
  }
}
