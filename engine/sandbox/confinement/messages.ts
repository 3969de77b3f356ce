import { z } from "zod";

/** What a confined program can reach besides the system's own files. All are real, absolute paths. */
export interface View {
  read: string[];
  write: string[];
  /** Neither read nor written, even within the two above. */
  hide: string[];
  /** Read, but never written. */
  freeze: string[];
}

export type ToHelper =
  | { type: "wrap"; id: number; command: string; view: View }
  | { type: "ended" }
  | { type: "host"; id: number; refusal: string | null };

export const FromHelper = z.discriminatedUnion("type", [
  z.object({ type: z.literal("wrapped"), id: z.int(), line: z.string() }),
  z.object({ type: z.literal("failed"), id: z.int(), why: z.string() }),
  z.object({ type: z.literal("host"), id: z.int(), host: z.string().max(300), port: z.int() }),
]);
export type FromHelper = z.infer<typeof FromHelper>;
