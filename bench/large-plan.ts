/** A plan of `nodes` nodes as a person would type it: groups of 99 tasks, with a breakpoint that holds the first. */
export function largePlan(nodes: number): string {
  const lines = Array.from({ length: nodes - 1 }, (_, n) =>
    n % 100 === 0 ? `  - goal: Batch ${n / 100}\n    subtasks:` : `      - goal: Summarise document number ${n}`,
  );
  return [
    "goal: Summarise the archive",
    "resource_bounds: { max_tokens_per_day: 1000000 }",
    "breakpoints: [{ name: go }]",
    "subtasks:",
    ...lines,
    "",
  ].join("\n");
}
