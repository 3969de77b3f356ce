import "./changes.css";
import { FileCheck, Redo2, Undo2 } from "lucide-react";
import type { ReactElement } from "react";
import { plural } from "../../../engine/core/plural.ts";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import type { ChangedFile } from "../../../engine/workspace/snapshots/types.ts";
import { Button } from "../kit/controls.tsx";
import { Contained } from "../kit/layout.tsx";
import { Empty, Explained } from "../kit/marks.tsx";
import { Panes } from "../kit/panes.tsx";
import { Revealed, TwoLines } from "../kit/text.tsx";
import { VirtualList } from "../kit/virtual-list.tsx";
import { goToRun, showFile, useRun } from "../run/run-store.ts";
import { FileChange } from "./file-change.tsx";
import { FileMark, fileWords, keyOf } from "./file-mark.tsx";
import type { ChangesQuery } from "./use-changes.ts";
import { UNDER_WAY, useUndo } from "./use-undo.tsx";

function MadeBy({ file }: { file: ChangedFile }): ReactElement {
  const { first, last, steps } = file;
  const link = ({ run_id, row, label }: typeof first): ReactElement => (
    <button type="button" className="link clip" onClick={() => goToRun(run_id, row)}>
      <Revealed text={label} />
    </button>
  );
  return (
    <div className="row made-by small muted">
      <span className="numeric">{fileWords(file)} · by</span>
      {link(first)}
      {last.row !== first.row && (
        <span className="numeric">{steps > 2 ? `and ${steps - 1} more, last by` : "and"}</span>
      )}
      {last.row !== first.row && link(last)}
    </div>
  );
}

export function ChangesTab({ view, changes }: { view: RunView; changes: ChangesQuery }): ReactElement | null {
  const { run_id, source } = view.started;
  const { undo, busy, outcome } = useUndo(run_id);
  const chosen = useRun((store) => store.file);
  if (changes.failure) return <Explained why={changes.failure} />;
  if (source !== "plan" && !view.started.confined)
    return <Empty icon={FileCheck} title="An outside agent's changes are not recorded" />;
  if (!changes.value) return null;
  const { files, total, last_undo } = changes.value;
  const selected = Math.max(
    0,
    files.findIndex((each) => keyOf(each) === chosen),
  );
  const file = files[selected];
  if (!file)
    return (
      <Empty icon={FileCheck} title={view.finished ? "No changed file is on record" : "No file has changed yet"} />
    );

  const action = (what: Parameters<typeof undo>[0], done: boolean) => ({
    whyNot: !view.finished
      ? "Changes can be undone once the run has ended."
      : busy
        ? UNDER_WAY
        : done && "It has been undone already.",
    onClick: () => undo(what),
  });
  const row = (index: number) => {
    const each = files[index] ?? file;
    const content = (
      <>
        <FileMark file={each} />
        <TwoLines first={each.path} second={`${fileWords(each)} · ${each.last.label}`} />
      </>
    );
    return { content };
  };
  const list = (
    <div className="fill">
      <div className="bar">
        <h3 className="grow">Files</h3>
        {last_undo && (
          <Button icon={Redo2} {...action({ redo: last_undo }, false)}>
            Redo
          </Button>
        )}
        <Button icon={Undo2} {...action({}, total === files.length && files.every(({ undone }) => undone))}>
          Undo the run
        </Button>
      </div>
      {outcome}
      <VirtualList
        role="listbox"
        label="Changed files"
        count={files.length}
        rowHeight={42}
        selected={selected}
        onSelect={(index) => showFile(keyOf(files[index] ?? file))}
        row={row}
      />
      {total > files.length && (
        <p className="padded muted small">
          And {plural(total - files.length, "more file")}: holdpoint changes lists all.
        </p>
      )}
    </div>
  );
  const detail = (
    <div className="fill">
      <div className="bar">
        <strong className="grow clip" title={keyOf(file)}>
          <Revealed text={file.path} />
        </strong>
        <Button look="quiet" {...action({ since: { run_id: file.last.run_id, item: file.last.item } }, false)}>
          Undo from its last step
        </Button>
        <Button icon={Undo2} {...action({ paths: [keyOf(file)] }, file.undone)}>
          Undo this {file.path.endsWith("/") ? "folder" : "file"}
        </Button>
      </div>
      <MadeBy file={file} />
      <Contained key={keyOf(file)}>
        {file.files ? (
          <p className="padded muted">Installed packages and caches are shown as one. They are undone like any file.</p>
        ) : (
          <FileChange run_id={run_id} file={file} />
        )}
      </Contained>
    </div>
  );
  const panes = [
    { id: "files", size: "36%", min: 300, content: list },
    { id: "file", min: 280, content: detail },
  ];
  return <Panes name="changes" panes={panes} />;
}
