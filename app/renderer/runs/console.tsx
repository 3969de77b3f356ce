import type { ReactElement } from "react";
import { Panes } from "../kit/panes.tsx";
import { RunPane } from "../run/run-pane.tsx";
import { RunList } from "./run-list.tsx";

export default function Console(): ReactElement {
  const panes = [
    { id: "list", size: "18%", min: 150, content: <RunList /> },
    { id: "run", min: 640, content: <RunPane /> },
  ];
  return <Panes name="runs" panes={panes} />;
}
