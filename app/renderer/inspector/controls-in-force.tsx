import type { ReactElement, ReactNode } from "react";
import { checkText } from "../../../engine/goal/check-text.ts";
import { isWithin, lineageOf } from "../../../engine/goal/subtree.ts";
import type { EventOf, RunSource } from "../../../engine/ledger/events.ts";
import type { Tone } from "../../../engine/ledger/folds/describe.ts";
import type { FrozenPlan } from "../../../engine/plan/leaves.ts";
import { Notice, Pill } from "../kit/marks.tsx";
import { numbered, Revealed, Section } from "../kit/text.tsx";
import { Gauges } from "../run/gauges.tsx";
import { agentWords } from "./agent-words.ts";

const VERDICTS: Record<string, Tone> = { pass: "ok", fail: "failed", unknown: "waiting" };

interface Control {
  kind: string;
  name: string;
  declared_by: string;
  says: string;
}

const settingsText = (values: object): string =>
  Object.entries(values)
    .flatMap(([key, value]) => (value === null ? [] : `${key} ${JSON.stringify(value)}`))
    .join(", ");

function controlsOf({ spec, extras }: FrozenPlan, nodeId: string): Control[] {
  return (lineageOf(spec, nodeId) ?? []).flatMap(({ node_id: declared_by, spec: node }) => {
    const budget = extras[declared_by]?.budget;
    const predicates = (kind: "guardrail" | "checkpoint") =>
      node[`${kind}s`].map(({ name, predicate, params }) => ({
        kind,
        name,
        says: `${predicate}: ${settingsText(params)}`,
      }));
    return [
      ...(node.resource_bounds
        ? [{ kind: "guardrail", name: "resource_bounds", says: settingsText(node.resource_bounds) }]
        : []),
      ...(budget ? [{ kind: "bound", name: "budget", says: settingsText(budget) }] : []),
      ...predicates("guardrail"),
      ...predicates("checkpoint"),
      ...node.breakpoints.map(({ name, description, active }) => ({
        kind: active ? "breakpoint" : "inactive breakpoint",
        name,
        says: description,
      })),
    ].map((control) => ({ ...control, declared_by }));
  });
}

interface Props {
  plan: FrozenPlan;
  nodeId: string;
  source?: RunSource;
  reading?: EventOf<"controls_read"> | null;
  added?: EventOf<"breakpoint_added">[];
}

/** Everything that binds one node, who declared it and, in a run, how it last read. */
export function ControlsInForce({ plan, nodeId, reading, added = [], source = "plan" }: Props): ReactNode {
  const dropped = plan.dropped.find(({ node_id }) => node_id === nodeId);
  if (dropped) {
    return (
      <Notice tone="refused">
        This node{dropped.subtree_size > 1 && ` and the ${dropped.subtree_size - 1} under it`} will never run, as{" "}
        {dropped.reason}.
      </Notice>
    );
  }
  const controls = [
    ...controlsOf(plan, nodeId),
    ...added
      .filter(({ node_id }) => isWithin(nodeId, node_id ?? "root"))
      .map(({ name, node_id, by }) => ({
        kind: "breakpoint",
        name,
        declared_by: node_id ?? "root",
        says: `Added by ${by}.`,
      })),
  ];
  const agent = lineageOf(plan.spec, nodeId)
    ?.map(({ node_id }) => plan.extras[node_id]?.agent)
    .findLast(Boolean);
  // A parent's reading is that of a leaf under it, whose own limits are not the parent's.
  const gauges =
    reading?.gauges.filter(
      ({ declared_by, name }) =>
        reading.node_id === nodeId ||
        isWithin(nodeId, declared_by) ||
        (declared_by === "policy" && name.includes("_per_")),
    ) ?? [];
  const checks = plan.extras[nodeId]?.checks ?? [];
  const row = ({ kind, name, declared_by, says }: Control): ReactElement => {
    const result = reading?.results.find(
      (each) => each.kind === kind && each.name === name && each.declared_by === declared_by,
    );
    return (
      <div key={`${kind} ${name} ${declared_by}`}>
        <div className="row">
          <span className="grow prose">
            <strong>
              <Revealed text={name} />
            </strong>{" "}
            <span className="muted small">
              {kind}, from {declared_by}
            </span>
          </span>
          {result && <Pill tone={VERDICTS[result.verdict] ?? "neutral"}>{result.verdict}</Pill>}
        </div>
        <div className="muted small prose">
          <Revealed text={[says, result?.reason].filter(Boolean).join("\n")} />
        </div>
      </div>
    );
  };
  return (
    <>
      <Section title="Controls in force">
        <div className="stack">
          {controls.length > 0 ? (
            controls.map(row)
          ) : (
            <p className="muted">The plan declares none here. Your own ceilings still apply.</p>
          )}
        </div>
      </Section>
      {gauges.length > 0 && (
        <Section title="What is left">
          <Gauges gauges={gauges} detailed />
        </Section>
      )}
      <Section title="Agent">
        <p>
          <Revealed text={agentWords(agent, source)} />
        </p>
        {agent?.permissions.workspace && <p className="muted prose">Workspace: {agent.permissions.workspace}</p>}
      </Section>
      {checks.length > 0 && (
        <Section title="Checks on the answer">
          {numbered(checks).map(([key, check]) => (
            <p key={key}>{checkText(check)}</p>
          ))}
        </Section>
      )}
      {reading && reading.metrics.length > 0 && (
        <Section title="Metrics of the run">
          <p className="muted small prose">
            {reading.metrics
              .map(({ name, value, basis }) => `${name} ${value}${basis === "reported" ? " (reported)" : ""}`)
              .join(" · ")}
          </p>
        </Section>
      )}
    </>
  );
}
