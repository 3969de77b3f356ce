import { z } from "zod";

/** An error in one line. For a value that does not fit its schema, each fault with its place. */
export function causeOf(error: unknown): string {
  if (error instanceof z.ZodError)
    return error.issues.map(({ path, message }) => [...path, message].join(": ")).join("; ");
  return (error instanceof Error ? error.message : String(error)).slice(0, 300);
}
