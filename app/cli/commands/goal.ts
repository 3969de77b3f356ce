import { loadDocument } from "../../../engine/core/document/index.ts";
import { orThrow } from "../../../engine/core/halt.ts";
import { plural } from "../../../engine/core/plural.ts";
import { buildPlanTree, evaluateControls, Observation } from "../../../engine/goal/index.ts";
import { loadPlan } from "../../../engine/plan/load.ts";
import { planJsonSchema } from "../../../engine/plan/schema.ts";
import { exitStatus, oneLine, printCard, printJson, printText } from "../terminal.ts";

export function plan(file: string, { maxDepth, json }: { maxDepth?: number; json?: boolean }): number {
  const tree = buildPlanTree(orThrow(loadPlan(file)).spec, { maxDepth });
  if (json) printJson(tree);
  else {
    const kept = tree.nodes.map(({ depth, node_id, goal }) => `${"  ".repeat(depth)}${node_id}  ${oneLine(goal)}`);
    const dropped = [...tree.rejected, ...tree.truncated].map(
      (node) => `Dropped ${node.node_id} (${plural(node.subtree_size, "node")}): ${oneLine(node.reason)}`,
    );
    printText([...kept, ...dropped, ""].join("\n"));
    printCard(tree);
  }
  return exitStatus(tree);
}

export function evaluate(file: string, observationFile: string, { json }: { json?: boolean }): number {
  const report = evaluateControls(orThrow(loadPlan(file)).spec, orThrow(loadDocument(observationFile, Observation)));
  if (json) printJson(report);
  else {
    for (const { verdict, kind, name, declared_by, reason } of report.results)
      printText(`${verdict.padEnd(8)}${oneLine(`${kind} ${name} of ${declared_by}: ${reason}`)}`);
    for (const { breakpoint, declared_by } of report.pauses)
      printText(`${"pause".padEnd(8)}${oneLine(`breakpoint ${breakpoint} of ${declared_by}`)}`);
    printText(`${oneLine(report.node_id)} may ${report.may_proceed ? "" : "not "}proceed.`);
    printCard(report);
  }
  return exitStatus(report);
}

export function schema(): number {
  printJson(planJsonSchema());
  return 0;
}
