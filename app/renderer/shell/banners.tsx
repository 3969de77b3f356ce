import type { ReactNode } from "react";
import { Explained, Notice } from "../kit/marks.tsx";
import { useApp } from "./app-store.ts";
import { StopBanner } from "./stop-banner.tsx";

export function Banners(): ReactNode {
  const state = useApp((store) => store.state);
  if (!state) return null;
  return (
    <>
      {state.stop.engaged && <StopBanner stop={state.stop} />}
      {state.ledger_problem && (
        <div role="alert">
          <Explained why={state.ledger_problem} />
        </div>
      )}
      {state.socket_problem && (
        <Notice tone="waiting">
          Outside agents and the command line cannot reach this window: {state.socket_problem}
        </Notice>
      )}
    </>
  );
}
