import { type ReactElement, useState } from "react";
import type { McpServerSettings } from "../../../engine/settings/schema.ts";
import type { SecretSource, TypedSecrets } from "../../shared/server-secrets.ts";
import { LABELS } from "../../shared/setting-labels.ts";
import { call, request, useQuery } from "../bridge.ts";
import { Button, Fault, TextField } from "../kit/controls.tsx";
import { Pill } from "../kit/marks.tsx";
import type { Editor } from "./fields.tsx";

const SOURCE_WORDS = {
  keychain: "Stored in the system's keychain",
  memory: "Held until Holdpoint quits",
  environment: "Read from the variable",
  none: "None",
};

interface Entry {
  /** The name that its secrets are kept under. */
  name: string;
  server: McpServerSettings;
}

function SecretField({
  label,
  source = "none",
  value = "",
  onChange,
}: {
  label: string;
  source: SecretSource | undefined;
  value: string | null | undefined;
  onChange(value: string | null): void;
}): ReactElement {
  const shown = value === null ? "none" : source;
  return (
    <div className="row secret-field">
      <TextField
        label={label}
        type="password"
        autoComplete="off"
        placeholder={SOURCE_WORDS[shown]}
        value={value ?? ""}
        onChange={onChange}
      />
      {(shown === "keychain" || shown === "memory") && (
        <Button aria-label={`Forget ${label}`} onClick={() => onChange(null)}>
          Forget
        </Button>
      )}
    </div>
  );
}

function SignIn({ entry, source, onDone }: { entry: Entry; source?: SecretSource; onDone(): void }): ReactElement {
  const [waitingFor, setWaitingFor] = useState<Entry | null>(null);
  const [fault, setFault] = useState<string>();
  const signIn = async (): Promise<void> => {
    setFault(undefined);
    setWaitingFor(entry);
    const reply = await request("signIn", entry);
    setWaitingFor(null);
    if (!reply.ok) setFault(reply.failure.message);
    onDone();
  };
  const signOut = (): Promise<void> => call("signOut", waitingFor ?? entry).then(onDone);
  const signedIn = source === "keychain" || source === "memory";
  return (
    <div className="row wrap">
      {waitingFor ? (
        <>
          <Pill tone="waiting">Finish signing in, in your browser</Pill>
          <Button key="cancel" onClick={signOut}>
            {signedIn ? "Cancel and sign out" : "Cancel"}
          </Button>
        </>
      ) : (
        <>
          {signedIn && <Pill tone="ok">{source === "memory" ? "Signed in until Holdpoint quits" : "Signed in"}</Pill>}
          <Button key="sign in" whyNot={!source && "Give the server's address first."} onClick={signIn}>
            {signedIn ? "Sign in again" : "Sign in with your browser"}
          </Button>
          {signedIn && <Button onClick={signOut}>Sign out</Button>}
        </>
      )}
      <Fault>{fault}</Fault>
    </div>
  );
}

/** A server's secrets and its sign-in. The page learns where each is kept, and never what it is. */
export function ServerAccess({
  name,
  server,
  value: typed,
  onChange,
  onClientId,
}: Entry & Editor<TypedSecrets> & { onClientId(id: string | undefined): void }): ReactElement | null {
  // A save that changes only a secret shows as the typed ones being cleared.
  const query = useQuery("serverSecrets", { name, server }, Object.keys(typed).length);
  const state = query.failure ? undefined : query.value;
  const variables = [...new Set(server.secret_env)];
  if (server.url === undefined && variables.length === 0) return null;
  return (
    <div className="stack">
      <div className="fields server-fields">
        {server.url === undefined ? (
          variables.map((variable) => (
            <SecretField
              key={variable}
              label={variable}
              source={state?.variables[variable]}
              value={typed.variables?.[variable]}
              onChange={(value) => onChange({ variables: { ...typed.variables, [variable]: value } })}
            />
          ))
        ) : (
          <>
            <SecretField
              label="Token"
              source={state?.token}
              value={typed.token}
              onChange={(token) => onChange({ token })}
            />
            <TextField
              label={LABELS.mcp_servers.oauth_client_id}
              placeholder="Holdpoint registers itself"
              value={server.oauth_client_id ?? ""}
              onChange={(id) => onClientId(id.trim() || undefined)}
            />
          </>
        )}
      </div>
      {server.url !== undefined && <SignIn entry={{ name, server }} source={state?.sign_in} onDone={query.refresh} />}
      <p className="muted small">
        {server.url === undefined
          ? "Secrets are kept as API keys are. Changing the command, its arguments, folder or other variables clears them."
          : "A token or a sign-in is kept as API keys are. Changing the address clears it."}
      </p>
    </div>
  );
}
