import { type ReactElement, useMemo } from "react";
import { Button, Field } from "../kit/controls.tsx";
import { useDraft } from "../kit/drafts.ts";
import { useFocusBack } from "../kit/focus.ts";
import { Pill } from "../kit/marks.tsx";
import { numbered, Revealed } from "../kit/text.tsx";
import { type FoundServer, importServers } from "./import-servers.ts";

export const PASTED = "pasted servers";

interface Props {
  /** The names that are taken. */
  existing: string[];
  onAdd(found: FoundServer[]): void;
  onClose(): void;
}

function FoundRow({ name, server, secrets, notes }: FoundServer): ReactElement {
  const kept = secrets?.token ? "its token" : server?.secret_env?.join(", ");
  return (
    <li className="stack">
      <div className="row">
        <strong className="grow prose">
          <Revealed text={name} />
        </strong>
        {!server && <Pill tone="waiting">Left out</Pill>}
      </div>
      {server && (
        <code className="prose small">
          <Revealed text={server.url ?? [server.command, ...server.args].join(" ")} />
        </code>
      )}
      {kept && <p className="muted small prose">Kept secret: {kept}.</p>}
      {notes.length > 0 && (
        <p className="muted small prose">
          <Revealed text={notes.join(" ")} />
        </p>
      )}
    </li>
  );
}

/** Shows what pasted JSON would add. Nothing is started, and nothing is saved until Settings are. */
export function ImportPanel({ existing, onAdd, onClose }: Props): ReactElement {
  // It often holds keys, so none of it reaches the disk.
  const [text, setText, discard] = useDraft(PASTED, "", () => "");
  useFocusBack();
  const read = useMemo(() => (text.trim() === "" ? { found: [] } : importServers(text, existing)), [text, existing]);
  const found = "found" in read ? read.found : [];
  const count = found.filter(({ server }) => server).length;
  return (
    <fieldset className="card stack" style={{ gap: 12 }} aria-label="Import servers">
      <Field
        label="Another client's mcpServers JSON"
        hint="Such as claude_desktop_config.json, .mcp.json or mcp.json. What looks like a secret is kept as API keys are."
        fault={"fault" in read ? read.fault : undefined}
      >
        {(id) => (
          <textarea
            id={id}
            className="input pasted-json"
            rows={7}
            spellCheck={false}
            placeholder={'{ "mcpServers": { … } }'}
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
        )}
      </Field>
      {found.length > 0 && (
        <ul className="found-servers" aria-label="Servers found">
          {numbered(found).map(([key, each]) => (
            <FoundRow key={key} {...each} />
          ))}
        </ul>
      )}
      <div className="row" style={{ justifyContent: "end" }}>
        <Button
          onClick={() => {
            discard();
            onClose();
          }}
        >
          Cancel
        </Button>
        <Button
          look="primary"
          whyNot={count === 0 && "Paste JSON with a server that can be added."}
          onClick={() => {
            discard();
            onAdd(found);
          }}
        >
          {count === 0 ? "Add servers" : count === 1 ? "Add 1 server" : `Add ${count} servers`}
        </Button>
      </div>
    </fieldset>
  );
}
