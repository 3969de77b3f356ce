import { ArrowDown, ArrowUp, Check, Pencil, Plus, Trash2, TriangleAlert, Undo2 } from "lucide-react";
import { Fragment, type ReactElement, useState } from "react";
import { plural } from "../../../engine/core/plural.ts";
import type { Outline, OutlineRow } from "../../../engine/plan/outline/types.ts";
import type { PlanDocument } from "../../shared/ipc.ts";
import { orToast, useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Empty, Mark } from "../kit/marks.tsx";
import { numbered, Revealed } from "../kit/text.tsx";
import { NodeEditor } from "./node-editor.tsx";
import type { NodeForm } from "./node-form.ts";
import { applyEdit, showView, undoEdit, usePlan } from "./plan-store.ts";

const ROWS_AT_A_TIME = 50;
const DEEPEST_INDENT = 5;

const numberOf = (at: readonly number[]): string => at.map((index) => index + 1).join(".");

function Summary({ permissions, limits }: Outline): ReactElement {
  const lines = permissions.length > 0 ? permissions : [{ text: "Only answer in text", grave: false }];
  return (
    <div className="outline-summary">
      <section className="stack" aria-label="Permissions">
        <h3>This plan may</h3>
        <ul>
          {numbered(lines).map(([key, { text, grave }]) => (
            <li key={key} className="row top">
              <Mark tone={grave ? "waiting" : "neutral"} icon={grave ? TriangleAlert : Check} />
              <span className="grow prose">
                <Revealed text={text} />
              </span>
            </li>
          ))}
        </ul>
      </section>
      <section className="stack" aria-label="Limits">
        <h3>Limits</h3>
        <ul>
          {limits.map((limit) => (
            <li key={limit}>{limit}</li>
          ))}
        </ul>
      </section>
    </div>
  );
}

function open(form: Pick<NodeForm, "type" | "at" | "node" | "inherited">): void {
  usePlan.setState({ form: { ...form, touched: false, lines: {}, numbers: {} }, formFault: null });
}

function Row({ row, whyNot }: { row: OutlineRow; whyNot: string | false }): ReactElement {
  const { at, node, inherited, facts, is_last, subtasks } = row;
  const name = at.length === 0 ? "the plan" : `task ${numberOf(at)}`;
  const edit = async (type: "up" | "down" | "remove"): Promise<unknown> => orToast(await applyEdit({ type, at }));
  const quiet = { look: "quiet", whyNot } as const;
  return (
    <>
      <div className="row top">
        {at.length > 0 && <span className="outline-number numeric">{numberOf(at)}</span>}
        <p className={`grow prose outline-goal ${at.length === 0 ? "root" : ""}`}>
          <Revealed text={node.goal.trimEnd()} />
        </p>
        <div className="row tight outline-actions">
          {Boolean(at.at(-1)) && (
            <Button {...quiet} icon={ArrowUp} aria-label={`Move ${name} up`} onClick={() => edit("up")} />
          )}
          {!is_last && (
            <Button {...quiet} icon={ArrowDown} aria-label={`Move ${name} down`} onClick={() => edit("down")} />
          )}
          {at.length > 0 && (
            <Button {...quiet} icon={Trash2} aria-label={`Remove ${name}`} onClick={() => edit("remove")} />
          )}
          {subtasks > 0 && at.length > 0 && (
            <Button
              {...quiet}
              icon={Plus}
              aria-label={`Add to ${name}`}
              onClick={() => open({ type: "add", at, node: { goal: "" }, inherited: node.agent ?? inherited })}
            />
          )}
          <Button
            {...quiet}
            icon={Pencil}
            aria-label={`Edit ${name}`}
            onClick={() => open({ type: "change", at, node, inherited })}
          />
        </div>
      </div>
      {facts.length > 0 && (
        <dl className="outline-facts">
          {numbered(facts).map(([key, [label, text]]) => (
            <Fragment key={key}>
              <dt>
                <Revealed text={label} />
              </dt>
              <dd className="prose">
                <Revealed text={text} />
              </dd>
            </Fragment>
          ))}
        </dl>
      )}
    </>
  );
}

export function PlanOutline({ document }: { document: PlanDocument }): ReactElement {
  const form = usePlan((store) => store.form);
  const canUndo = usePlan(({ undo }) => undo.at(-1)?.after === document.text);
  const [most, setMost] = useState(ROWS_AT_A_TIME);
  const { value: outline, failure, current } = useQuery("outlinePlan", { document, rows: most });
  if (failure)
    return (
      <Empty icon={TriangleAlert} title="This plan has a fault, so it has no outline">
        <Button onClick={() => showView("text")}>Show its text</Button>
      </Empty>
    );
  const [root] = outline?.rows ?? [];
  if (!outline || !root) return <p className="padded muted">Reading the plan…</p>;
  // A row that is out of date may stand where another task now does.
  const whyNot =
    (form?.touched ? "Apply or cancel your edit first." : false) || (!current && "The outline is being updated.");
  const isEdited = ({ at }: OutlineRow): boolean => form?.type === "change" && String(form.at) === String(at);
  return (
    <Scroller label="Outline">
      <div className="outline">
        {outline.rows.map((row) => (
          <Fragment key={String(row.at)}>
            <div
              className="outline-row"
              style={{ marginLeft: Math.min(Math.max(row.at.length - 1, 0), DEEPEST_INDENT) * 18 }}
            >
              {form && isEdited(row) ? <NodeEditor form={form} /> : <Row row={row} whyNot={whyNot} />}
            </div>
            {row === root && <Summary {...outline} />}
          </Fragment>
        ))}
        {form && !outline.rows.some(isEdited) && (
          <div className="outline-row">
            <NodeEditor form={form} />
          </div>
        )}
        <div className="row wrap outline-end">
          {outline.total > most && (
            <Button repeats onClick={() => setMost(most + ROWS_AT_A_TIME * 4)}>
              Show more ({plural(outline.total - most, "task")} left)
            </Button>
          )}
          <Button
            icon={Plus}
            whyNot={whyNot}
            onClick={() => open({ type: "add", at: [], node: { goal: "" }, inherited: root.node.agent ?? {} })}
          >
            Add a task
          </Button>
          {canUndo && !form && (
            <Button icon={Undo2} onClick={undoEdit}>
              Undo the last edit
            </Button>
          )}
        </div>
      </div>
    </Scroller>
  );
}
