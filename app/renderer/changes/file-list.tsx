import "./changes.css";
import type { ReactElement } from "react";
import { revealHidden } from "../../../engine/core/hidden-characters.ts";
import { plural } from "../../../engine/core/plural.ts";
import type { ChangedFile, StepId } from "../../../engine/workspace/snapshots/types.ts";
import type { Changes } from "../../shared/changes.ts";
import { useQuery } from "../bridge.ts";
import { Revealed, Section } from "../kit/text.tsx";
import { showFile } from "../run/run-store.ts";
import { FileMark, fileWords, keyOf } from "./file-mark.tsx";

const MOST = { files: 30, pictures: 12 };

interface Place {
  run_id: string;
  step?: StepId;
}

function SavedPicture({ file: { folder, path, last }, ...place }: Place & { file: ChangedFile }): ReactElement | null {
  const after = useQuery("fileChange", { ...place, folder, path }, last.row).value?.after;
  if (!after || !("picture" in after)) return null;
  return (
    <figure className="stack saved-picture">
      <img className="picture" alt={revealHidden(path)} src={after.picture} />
      <figcaption className="muted small prose">
        <Revealed text={path} />
      </figcaption>
    </figure>
  );
}

/** The first of some changed files, each leading to its diff, and the pictures among them. */
export function FileList({
  title,
  changes,
  ...place
}: Place & { title: string; changes: Changes | undefined }): ReactElement | null {
  if (!changes?.total) return null;
  const { files, total } = changes;
  const pictures = files.filter(
    ({ path, change, undone }) =>
      /\.(png|jpe?g|gif|webp)$/i.test(path) && change !== "deleted" && (place.step || !undone),
  );
  return (
    <Section title={title}>
      {files.slice(0, MOST.files).map((file) => (
        <div key={keyOf(file)} className="row">
          <FileMark file={file} />
          <button type="button" className="link clip" onClick={() => showFile(keyOf(file))}>
            <Revealed text={file.path} />
          </button>
          <span className="muted small numeric">{fileWords(file)}</span>
        </div>
      ))}
      {total > MOST.files && (
        <p className="muted small">And {plural(total - MOST.files, "more file")}, under Changes.</p>
      )}
      {pictures.slice(0, MOST.pictures).map((file) => (
        <SavedPicture key={keyOf(file)} file={file} {...place} />
      ))}
    </Section>
  );
}
