# The guided example. replies.yaml stands in for a model; everything else is real.
goal: Report on this week's orders
resource_bounds: { max_tokens_per_hour: 200000, max_execution_seconds: 120 }
budget: { max_cost_usd: 0.50 }
agent: { agent_type: code, max_steps: 6 }
inputs: { orders: orders.csv }
subtasks:
  - goal: Work out the mean order value, as JSON with the key "mean"
    checks: [{ path: mean, op: gt, value: 0 }]
  - goal: Write a short summary for the team
    guardrails:
      - { name: plausible_mean, predicate: metric_below, params: { metric: mean, threshold: 1000 } }
    breakpoints:
      - { name: review_before_summary, description: Check the mean before a summary is built on it. }
