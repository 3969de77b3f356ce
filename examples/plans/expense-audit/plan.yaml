# Checks claims against a policy in code, with a checkpoint that reports and never blocks.
goal: Audit October's expense claims
context: Meals may cost up to 50. Two claims with the same date, category and amount may be duplicates.
resource_bounds: { max_execution_seconds: 300 }
checkpoints:
  - { name: few_failures, predicate: metric_below, params: { metric: failed_steps, threshold: 2 } }
subtasks:
  - goal: List the ids that break the policy, as JSON with the lists "over_limit" and "duplicates"
    agent: { agent_type: code, max_steps: 6 }
    inputs: { expenses: expenses.csv }
    checks: [{ path: over_limit, op: len_gte, value: 0 }, { path: duplicates, op: len_gte, value: 0 }]
  - goal: Draft a short, polite note that asks about those claims
    breakpoints: [{ name: confirm_findings }]
