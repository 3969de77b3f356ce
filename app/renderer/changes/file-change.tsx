import { lazy, type ReactElement, Suspense } from "react";
import { revealHidden } from "../../../engine/core/hidden-characters.ts";
import type { Content } from "../../../engine/run/changes/content.ts";
import type { ChangedFile } from "../../../engine/workspace/snapshots/types.ts";
import { useQuery } from "../bridge.ts";
import { Scroller } from "../kit/layout.tsx";
import { Explained } from "../kit/marks.tsx";
import { Revealed, Section, TextBlock } from "../kit/text.tsx";

const MonacoDiff = lazy(() => import("../editor/monaco-diff.tsx"));

const textOf = (side: Content | null): string | null => (side === null ? "" : "text" in side ? side.text : null);

function Side({ title, content, path }: { title: string; content: Content | null; path: string }): ReactElement {
  return (
    <Section title={title}>
      {content && "picture" in content ? (
        <img className="picture" alt={`${title}: ${revealHidden(path)}`} src={content.picture} />
      ) : content && "text" in content ? (
        <TextBlock text={content.text} />
      ) : (
        <p className="muted prose">
          <Revealed text={content?.words ?? "Not there"} />
        </p>
      )}
    </Section>
  );
}

/** What a diff does not show. */
function unseenChanges(before: Content | null, after: Content | null): string[] {
  if (!before || !after) return [];
  const [was, is] = [textOf(before), textOf(after)];
  const differs = (test: (text: string) => boolean): boolean => was !== null && is !== null && test(was) !== test(is);
  return [
    before.mode !== null &&
      after.mode !== null &&
      before.mode !== after.mode &&
      `Its mode went from ${before.mode.toString(8)} to ${after.mode.toString(8)}.`,
    differs((text) => text.includes("\r\n")) && "Its line ends changed.",
    differs((text) => text.startsWith("\ufeff")) && "Its byte order mark came or went.",
  ].filter((words) => words !== false);
}

/** One file before the run and after it: a diff of text, or the two side by side. */
export function FileChange({ run_id, file }: { run_id: string; file: ChangedFile }): ReactElement | null {
  const { folder, path, last } = file;
  const { value, failure } = useQuery("fileChange", { run_id, folder, path }, last.row);
  if (failure) return <Explained why={failure} />;
  if (!value) return null;
  const { before, after } = value;
  const [was, is] = [textOf(before), textOf(after)];
  const unseen = unseenChanges(before, after).join(" ");
  return (
    <>
      {unseen && <p className="padded muted">{unseen}</p>}
      {was !== null && is !== null ? (
        <Suspense>
          <MonacoDiff path={path} before={was} after={is} />
        </Suspense>
      ) : (
        <Scroller label="Before and after">
          <div className="padded sides">
            <Side title="Before" content={before} path={path} />
            <Side title="After" content={after} path={path} />
          </div>
        </Scroller>
      )}
    </>
  );
}
