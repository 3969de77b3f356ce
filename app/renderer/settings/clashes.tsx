import type { ReactElement } from "react";
import type { Clash, SettingsDraft } from "../../shared/settings.ts";
import { Button } from "../kit/controls.tsx";
import { DialogFrame } from "../kit/dialog.tsx";
import { Revealed } from "../kit/text.tsx";

interface Props {
  clashes: Clash[];
  onSettle(settle: SettingsDraft["settle"]): Promise<void>;
  onClose(): void;
}

export function Clashes({ clashes, onSettle, onClose }: Props): ReactElement {
  const ids = clashes.map(({ id }) => id);
  return (
    <DialogFrame title="The settings file was changed meanwhile" onClose={onClose}>
      <p>Nothing is saved yet. Choose whose value stands below. All other changes, here and in the file, are kept.</p>
      <table className="table">
        <thead>
          <tr>
            <th>Setting</th>
            <th>Here</th>
            <th>In the file</th>
          </tr>
        </thead>
        <tbody>
          {clashes.map((clash) => (
            <tr key={clash.id}>
              {(["place", "draft", "file"] as const).map((part) => (
                <td key={part} className="prose">
                  <Revealed text={clash[part]} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <div className="row" style={{ justifyContent: "end" }}>
        <Button onClick={onClose}>Cancel</Button>
        <Button onClick={() => onSettle({ keep: "file", ids })}>Keep the file's</Button>
        <Button onClick={() => onSettle({ keep: "draft", ids })}>Keep mine</Button>
      </div>
    </DialogFrame>
  );
}
