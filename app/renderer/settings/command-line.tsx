import type { ReactElement, ReactNode } from "react";
import type { CommandLineState } from "../../shared/command-line.ts";
import { call, useQuery } from "../bridge.ts";
import { Button, CopyButton } from "../kit/controls.tsx";
import { Notice } from "../kit/marks.tsx";
import { Group } from "./fields.tsx";

function Reach({ state: { found, linked, path_line } }: { state: CommandLineState }): ReactNode {
  if (found?.ours)
    return (
      <Notice tone="ok">
        <p className="prose">
          A terminal finds it, at <code>{found.path}</code>.
        </p>
      </Notice>
    );
  if (found)
    return (
      <Notice tone="waiting">
        <p className="prose">
          A terminal finds another <code>holdpoint</code> first, at <code>{found.path}</code>.
        </p>
      </Notice>
    );
  if (!linked || !path_line) return null;
  return (
    <Notice tone="waiting">
      <p>The link is made, but its folder is not on your PATH. Add this line to your shell's start-up file:</p>
      <div className="row">
        <code>{path_line}</code>
        <CopyButton text={path_line} what="the line" />
      </div>
    </Notice>
  );
}

/** Its button acts at once, since the link is no part of the settings file. */
export function CommandLine(): ReactElement | null {
  const { value: state, refresh } = useQuery("commandLine", undefined);
  if (!state) return null;
  const { command, link, linked, found } = state;
  const toggle = (): Promise<void> => call("linkCommand", { linked: !linked }).then(refresh);
  return (
    <Group title="Command line" about="The hook, the proxy, wrap and cron all use the holdpoint command.">
      <div className="row">
        <code className="prose">{command}</code>
        <CopyButton text={command} what="the command's path" />
      </div>
      <Reach state={state} />
      {(linked || !found?.ours) && (
        <div className="row wrap">
          <Button onClick={toggle}>{linked ? "Remove the link" : "Put it on the PATH"}</Button>
          <span className="muted prose">
            {linked ? "The link is" : "This makes a link at"} <code>{link}</code>
          </span>
        </div>
      )}
    </Group>
  );
}
