import { Ban, ChevronDown, ChevronRight, Circle, type LucideIcon } from "lucide-react";
import { type KeyboardEvent, type MouseEvent, type ReactElement, useMemo, useState } from "react";
import { isWithin, lineageOf, pathTo } from "../../../engine/goal/subtree.ts";
import type { BatchProgress } from "../../../engine/ledger/folds/batch.ts";
import { batchWords } from "../../../engine/ledger/folds/batch-view.ts";
import { troubleWords } from "../../../engine/ledger/folds/calls.ts";
import type { Tone } from "../../../engine/ledger/folds/describe.ts";
import { type RunView, statusOf } from "../../../engine/ledger/folds/run-view.ts";
import type { FrozenPlan } from "../../../engine/plan/leaves.ts";
import { lookOfStatus, Mark } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { VirtualList } from "../kit/virtual-list.tsx";

interface TreeNode {
  node_id: string;
  depth: number;
  goal: string;
  isParent: boolean;
  dropped: string | null;
}

interface NodeLook {
  tone: Tone;
  icon: LucideIcon;
  words: string;
}

/** Kept and dropped nodes together, in the order in which they were declared. */
function inOrder({ nodes, dropped }: FrozenPlan): TreeNode[] {
  const all = new Map<string, TreeNode>([
    ...nodes.map((node) => [node.node_id, { ...node, isParent: false, dropped: null }] as const),
    ...dropped.map((node) => [node.node_id, { ...node, isParent: false, dropped: node.reason }] as const),
  ]);
  const ordered: TreeNode[] = [];
  const visit = (nodeId: string): boolean => {
    const node = all.get(nodeId);
    if (!node) return false;
    ordered.push(node);
    for (let index = 0; visit(`${nodeId}.${index}`); index++) node.isParent = true;
    return true;
  };
  visit("root");
  return ordered;
}

const NODE_WORDS = {
  running: "at work",
  waiting: "waiting for you",
  draft: "draft ready",
  blocked: "blocked",
  killed: "killed",
  interrupted: "interrupted",
};

function lookOf(
  { node_id, isParent, dropped }: Pick<TreeNode, "node_id" | "isParent" | "dropped">,
  view: RunView | undefined,
  reached: ReadonlySet<string>,
  troubled: ReadonlySet<string>,
  rejected: ReadonlySet<string>,
): NodeLook {
  if (dropped) return { tone: "refused", icon: Ban, words: `dropped, as ${dropped}` };
  // The tasks under a batch run once for each item, and stand as it does.
  const batch = pathTo(node_id).find((id) => id !== node_id && view?.nodes[id]?.batch);
  if (batch) return lookOf({ node_id: batch, isParent: true, dropped }, view, reached, troubled, rejected);
  if (!view || !(reached.has(node_id) || node_id === "root"))
    return { tone: "neutral", icon: Circle, words: view?.finished ? "not reached" : "not started" };
  const isCurrent = node_id === "root" || isWithin(view.current_node ?? "", node_id);
  const own = view.nodes[node_id]?.finished?.status;
  const status = own === "draft" || (isParent && !isCurrent) ? "draft" : statusOf(view);
  if (status !== "draft" && view.finished?.code === "G6_E_PARKED")
    return { ...lookOfStatus("waiting", false), words: "parked" };
  if (status === "draft" && rejected.has(node_id))
    return { ...lookOfStatus(status, false, { draft_rejected: true }), words: "draft rejected" };
  const closed = status === "draft" && (view.started.source === "hook" || view.started.source === "proxy");
  const trouble = troubled.has(node_id) ? ", and not every call went well" : "";
  return { ...lookOfStatus(status, trouble !== ""), words: `${closed ? "closed" : NODE_WORDS[status]}${trouble}` };
}

/** The finished tasks in which a call went wrong, and the nodes above them. */
function troubledIn(nodes: RunView["nodes"] = {}): Set<string> {
  return new Set(
    Object.entries(nodes).flatMap(([id, { finished }]) =>
      finished?.calls && troubleWords(finished.calls) ? pathTo(id) : [],
    ),
  );
}

function rejectedIn(nodes: RunView["nodes"] = {}): Set<string> {
  return new Set(Object.entries(nodes).flatMap(([id, { review }]) => (review?.accepted === false ? pathTo(id) : [])));
}

interface Props {
  plan: FrozenPlan;
  view?: RunView;
  progress?: BatchProgress;
  selected: string | null;
  onSelect(nodeId: string): void;
  /** Given for a run that can still be steered. */
  onBreakpoint?(nodeId: string, on: boolean): void;
}

export function PlanTree({ plan, view, progress, selected, onSelect, onBreakpoint }: Props): ReactElement {
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const all = useMemo(() => inOrder(plan), [plan]);
  const nodes = useMemo(
    () =>
      collapsed.size === 0
        ? all
        : all.filter(
            ({ node_id }) =>
              !pathTo(node_id)
                .slice(0, -1)
                .some((id) => collapsed.has(id)),
          ),
    [all, collapsed],
  );
  const reached = useMemo(() => new Set(Object.keys(view?.nodes ?? {}).flatMap(pathTo)), [view?.nodes]);
  const troubled = useMemo(() => troubledIn(view?.nodes), [view?.nodes]);
  const rejected = useMemo(() => rejectedIn(view?.nodes), [view?.nodes]);
  const indexOf = (nodeId: string | null | undefined): number =>
    nodeId ? nodes.findIndex(({ node_id }) => node_id === nodeId) : -1;
  const toggle = (nodeId: string): void =>
    setCollapsed(
      new Set(collapsed.has(nodeId) ? [...collapsed].filter((id) => id !== nodeId) : [...collapsed, nodeId]),
    );

  const isAdded = (nodeId: string): boolean =>
    view?.added_breakpoints.some(({ node_id }) => node_id === nodeId) ?? false;

  const onKeyDown = ({ key, repeat }: KeyboardEvent): void => {
    const node = nodes[indexOf(selected)];
    if (!node) return;
    if (key === "F9" && !repeat) onBreakpoint?.(node.node_id, !isAdded(node.node_id));
    else if (node.isParent && key === (collapsed.has(node.node_id) ? "ArrowRight" : "ArrowLeft")) toggle(node.node_id);
    else if (key === "ArrowRight" && node.isParent) onSelect(`${node.node_id}.0`);
    else if (key === "ArrowLeft") onSelect(pathTo(node.node_id).at(-2) ?? "root");
  };

  const row = (index: number) => {
    const node = nodes[index];
    if (!node) return { content: null };
    const { node_id, depth, goal, isParent, dropped } = node;
    const { words, ...look } = lookOf(node, view, reached, troubled, rejected);
    const declared = lineageOf(plan.spec, node_id)
      ?.at(-1)
      ?.spec.breakpoints.some(({ active }) => active);
    const hasBreakpoint = declared || isAdded(node_id);
    const canRemove = onBreakpoint && isAdded(node_id);
    const canAdd = onBreakpoint && !hasBreakpoint && !dropped && !view?.nodes[node_id]?.finished;
    const items = view ? batchWords(view, node_id, progress) : "";
    const Chevron = collapsed.has(node_id) ? ChevronRight : ChevronDown;
    // The keyboard has its own way to both of these, on the tree itself.
    const pointerOnly = (act: () => void) => ({
      "aria-hidden": true,
      onClick(event: MouseEvent) {
        event.stopPropagation();
        // The second click of a double click would take the first one back.
        if (event.detail < 2) act();
      },
    });
    const attributes = {
      className: "tree-row",
      title: `${goal.slice(0, 500)} (${words})`,
      "aria-level": depth + 1,
      "aria-expanded": isParent ? !collapsed.has(node_id) : undefined,
    };
    const content = (
      <>
        <span
          className="gutter"
          data-breakpoint={canRemove ? "added" : hasBreakpoint ? "set" : canAdd ? "possible" : "none"}
          title={canAdd ? "Add a breakpoint (F9)" : canRemove ? "Remove the breakpoint (F9)" : undefined}
          {...pointerOnly(() => (canAdd || canRemove) && onBreakpoint(node_id, !canRemove))}
        />
        <span
          className="twisty"
          style={{ marginLeft: Math.min(depth, 10) * 10 }}
          {...(isParent && pointerOnly(() => toggle(node_id)))}
        >
          {isParent && <Chevron />}
        </span>
        <Mark {...look} />
        <span className={dropped ? "clip dropped" : "clip"}>
          <Revealed text={goal.trim().slice(0, 300) || "(blank goal)"} />
        </span>
        {items && (
          <span className="muted small clip tree-progress" title={items}>
            {items}
          </span>
        )}
        <span className="offscreen">
          , {words}
          {hasBreakpoint && ", breakpoint"}
        </span>
      </>
    );
    return { attributes, content };
  };
  return (
    <VirtualList
      role="tree"
      label="Plan"
      count={nodes.length}
      rowHeight={28}
      selected={indexOf(selected)}
      reveal={indexOf(view?.current_node)}
      onSelect={(index) => onSelect(nodes[index]?.node_id ?? "root")}
      onKeyDown={onKeyDown}
      row={row}
    />
  );
}
