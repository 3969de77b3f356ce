import { FileMinus, FilePen, FilePlus, Package, Undo2 } from "lucide-react";
import type { ReactElement } from "react";
import { plural } from "../../../engine/core/plural.ts";
import type { ChangedFile } from "../../../engine/workspace/snapshots/types.ts";
import { Mark } from "../kit/marks.tsx";

const LOOKS = {
  added: { tone: "ok", icon: FilePlus, word: "Added" },
  modified: { tone: "busy", icon: FilePen, word: "Modified" },
  deleted: { tone: "failed", icon: FileMinus, word: "Deleted" },
} as const;

export function FileMark({ file: { change, undone, files } }: { file: ChangedFile }): ReactElement {
  const { tone, icon } = LOOKS[change];
  return undone ? <Mark tone="neutral" icon={Undo2} /> : <Mark tone={tone} icon={files ? Package : icon} />;
}

export function fileWords({ change, undone, files }: ChangedFile): string {
  return `${LOOKS[change].word}${files ? `, ${plural(files, "file")}` : ""}${undone ? ", then undone" : ""}`;
}

export const keyOf = ({ folder, path }: ChangedFile): string => `${folder}/${path}`;
