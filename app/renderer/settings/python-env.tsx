import { Trash2 } from "lucide-react";
import { type ReactElement, useEffect } from "react";
import { plural } from "../../../engine/core/plural.ts";
import type { Package } from "../../../engine/python-env/packages.ts";
import { call } from "../bridge.ts";
import { useAction } from "../kit/action.ts";
import { Button, TextField } from "../kit/controls.tsx";
import { useDraft } from "../kit/drafts.ts";
import { Notice } from "../kit/marks.tsx";
import { type Editor, Group } from "./fields.tsx";
import { EnvStatus, type PythonEnv, usePythonEnv } from "./python-env-status.tsx";

const CHANGING = "The environment is being changed.";

function PackageTable({ packages, env }: { packages: Package[]; env: PythonEnv | null }): ReactElement {
  // What the person asked for comes before what merely came with it.
  const isDependency = ({ name, needed_by }: Package): boolean => needed_by.length > 0 || (!!env && name === "pip");
  const ordered = [...packages].sort((a, b) => Number(isDependency(a)) - Number(isDependency(b)));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls.
    <section className="env-packages" aria-label="Packages" tabIndex={0}>
      <table className="table">
        <thead>
          <tr>
            <th>Package</th>
            <th>Version</th>
            {env && <th colSpan={2}>Needed by</th>}
          </tr>
        </thead>
        <tbody>
          {ordered.map((each) => (
            <tr key={`${each.name} ${each.version}`}>
              <td>{each.name}</td>
              <td className="numeric">{each.version}</td>
              {env && <td className="muted">{each.name === "pip" ? "Holdpoint" : each.needed_by.join(", ")}</td>}
              {env && (
                <td>
                  {!isDependency(each) && (
                    <Button
                      look="quiet"
                      icon={Trash2}
                      aria-label={`Remove ${each.name}`}
                      whyNot={env.busy && CHANGING}
                      onClick={() => env.change({ action: "remove", names: [each.name] })}
                    />
                  )}
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

function AddPackages({ env }: { env: PythonEnv }): ReactElement {
  const [text, setText, discard] = useDraft("packages to add", "");
  // A comma also joins the bounds of one version, and the extras of one package.
  const names = text.split(/\s+|,(?![<>=!~]|[^[\s]*\])/).filter(Boolean);
  const { status, change } = env.state?.progress ?? {};
  const added = status === "done" && change?.action === "add" ? change.names.join() : null;
  // What failed stays, to be corrected.
  const wasAdded = added === names.join();
  // biome-ignore lint/correctness/useExhaustiveDependencies: only the end of a change clears it, not typing.
  useEffect(() => {
    if (wasAdded) discard();
  }, [added]);
  const whyNot = env.busy ? CHANGING : names.length === 0 && "Name a package first.";
  const { run: add, busy } = useAction(() => whyNot || env.change({ action: "add", names }));
  return (
    <div className="row env-entry">
      <TextField
        label="Packages to add"
        placeholder="scipy seaborn==0.13.2"
        spellCheck={false}
        readOnly={env.busy}
        value={text}
        onChange={setText}
        onKeyDown={(event) => {
          if (event.key !== "Enter") return;
          // Enter would otherwise save the settings.
          event.preventDefault();
          add();
        }}
      />
      <Button whyNot={whyNot} busy={busy} onClick={() => add()}>
        Add packages
      </Button>
    </div>
  );
}

/** `value` is the draft's `python_env`. The rest shows what is saved, and packages change at once. */
export function PythonEnvironment({ value, onChange }: Editor<string | undefined>): ReactElement {
  const env = usePythonEnv();
  const { state } = env;
  const pick = async (): Promise<void> => {
    const folder = await call("pickPythonEnv", undefined);
    if (folder) onChange(folder);
  };
  const whole = state?.status === "ready" || (state?.status === "changing" && state.packages.length > 0);
  return (
    <Group title="Python environment" about="The packages that full Python and commands can use.">
      {state?.status === "ready" && !env.busy && (
        <Notice tone="ok">
          <p>
            Ready, with {plural(state.packages.length, "package")}.
            {!state.own && " This environment is yours: Holdpoint does not change it."}
          </p>
          <p className="muted prose">{state.folder}</p>
        </Notice>
      )}
      <EnvStatus env={env} />
      {whole && state.own && <AddPackages env={env} />}
      {whole && state.packages.length > 0 && <PackageTable packages={state.packages} env={state.own ? env : null} />}
      <div className="row env-entry">
        <TextField
          label="Use a virtual environment of your own instead"
          placeholder="~/code/analysis/.venv"
          spellCheck={false}
          value={value ?? ""}
          onChange={(folder) => onChange(folder === "" ? undefined : folder)}
        />
        <Button onClick={pick}>Choose…</Button>
      </div>
    </Group>
  );
}
