import { Inbox } from "lucide-react";
import { type ReactElement, useState } from "react";
import { plural } from "../../../engine/core/plural.ts";
import { cardTitle, groupsOf } from "../../../engine/ledger/folds/cards.ts";
import { describeRow } from "../../../engine/ledger/folds/describe.ts";
import { resolutionWords } from "../../../engine/ledger/folds/wording.ts";
import type { ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { call, useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Empty, Mark } from "../kit/marks.tsx";
import { Revealed, Section } from "../kit/text.tsx";
import { stopwatch, useNow, when } from "../kit/time.ts";
import { goToRun } from "../run/run-store.ts";
import { useRuns } from "../runs/runs-store.ts";
import { useApp, useRequests } from "../shell/app-store.ts";
import { CardGroup } from "./card-group.tsx";
import { SteadyButton } from "./steady-button.tsx";

const HISTORY_PAGE = 50;

function RunLink({ request, row }: { request: ApprovalRequest; row?: number }): ReactElement {
  return (
    <button type="button" className="link clip" onClick={() => goToRun(request.run_id, row)}>
      <Revealed text={request.run_title} />
    </button>
  );
}

function LeadUp({ request }: { request: ApprovalRequest }): ReactElement {
  const { run_id } = request;
  const index = useQuery("logIndex", {
    run_id,
    kinds: ["model", "code", "tool", "answer"],
    batch_item: request.item?.batch_item ?? null,
  }).value;
  const entries = useQuery("logEntries", index ? { run_id, seqs: index.slice(-3) } : null).value ?? [];
  return (
    <div className="lead-up stack small">
      <RunLink request={request} />
      {entries.map(({ seq, events }) => {
        const { tone, label, target, detail } = describeRow(events);
        return (
          <div key={seq} className="row">
            <Mark tone={tone} />
            <span className="clip">
              <Revealed text={`${label} ${target}`} />{" "}
              <span className="muted">
                <Revealed text={detail} />
              </span>
            </span>
          </div>
        );
      })}
    </div>
  );
}

function Grants(): ReactElement | null {
  const now = useNow();
  const runs = useRuns((store) => store.runs);
  const grants = useApp(({ state }) => state?.grants)?.filter(({ expires_at }) => expires_at > now) ?? [];
  if (grants.length === 0) return null;
  return (
    <Section title="Grants in force">
      {grants.map(({ grant_id, run_id, tool, node_id, uses_left, expires_at }) => (
        <div key={grant_id} className="card row" style={{ padding: "8px 14px" }}>
          <span className="grow clip">
            <strong>
              <Revealed text={tool} />
            </strong>{" "}
            under {node_id} of {runs.find((run) => run.run_id === run_id)?.title}
          </span>
          <span className="muted numeric">
            {plural(uses_left, "call")} and {stopwatch(expires_at - now)} left
          </span>
          <SteadyButton onClick={() => call("revokeGrant", { grant_id })}>Revoke</SteadyButton>
        </div>
      ))}
    </Section>
  );
}

function History(): ReactElement | null {
  const [offset, setOffset] = useState(0);
  const version = useRuns((store) => store.decisionsVersion);
  const decisions = useQuery("listDecisions", { limit: HISTORY_PAGE, offset }, version).value ?? [];
  if (decisions.length === 0 && offset === 0) return null;
  return (
    <Section title="Past decisions">
      <table className="table history">
        <thead>
          <tr>
            <th>When</th>
            <th>Request</th>
            <th>Decision</th>
            <th>Run</th>
          </tr>
        </thead>
        <tbody>
          {decisions.map(({ request, resolution, closed_at, seq }) => (
            <tr key={request.request_id}>
              <td className="muted numeric">{when(closed_at)}</td>
              <td className="prose">
                <Revealed text={cardTitle(request)} />
              </td>
              <td className="prose">{resolutionWords(resolution, request.kind)}</td>
              <td>
                <RunLink request={request} row={seq} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <div className="row">
        {offset > 0 && (
          <Button repeats onClick={() => setOffset(offset - HISTORY_PAGE)}>
            Newer
          </Button>
        )}
        {decisions.length === HISTORY_PAGE && (
          <Button repeats onClick={() => setOffset(offset + HISTORY_PAGE)}>
            Older
          </Button>
        )}
      </div>
    </Section>
  );
}

export default function ApprovalsScreen(): ReactElement {
  const requests = useRequests();
  return (
    <Scroller label="Approvals">
      <div className="page stack loose">
        <h1 className={requests.length > 0 ? undefined : "offscreen"}>
          {plural(requests.length, "request")} waiting, oldest first
        </h1>
        {requests.length === 0 && (
          <Empty icon={Inbox} title="Nothing needs you">
            <p>Breakpoints and held tool calls from every run wait here, and nothing passes until you answer.</p>
          </Empty>
        )}
        {groupsOf(requests).map(([key, similar]) => (
          <CardGroup
            key={key}
            requests={similar}
            lead={(request, alone) =>
              alone ? (
                <LeadUp request={request} />
              ) : (
                <div className="lead-up stack small">
                  <RunLink request={request} />
                </div>
              )
            }
          />
        ))}
        <Grants />
        <History />
      </div>
    </Scroller>
  );
}
