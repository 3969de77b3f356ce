import { plural } from "../../core/plural.ts";
import type { EventKind, RunEvent } from "../events.ts";

export const CHANGE_KINDS: readonly EventKind[] = ["snapshot_taken", "files_changed", "undo_started", "undo_finished"];

/** What one call changed, from the events of its row. Empty when that is nothing. */
export function changeWords(events: readonly RunEvent[]): string {
  const parts = events.flatMap((event) =>
    event.kind === "files_changed"
      ? [
          ...event.named,
          ...(event.files > event.named.length ? [plural(event.files - event.named.length, "more file")] : []),
          ...(event.bulk > 0 ? [`${plural(event.bulk, "file")} of packages or caches`] : []),
        ]
      : [],
  );
  return parts.length > 0 ? `Changed: ${parts.join(", ")}` : "";
}
