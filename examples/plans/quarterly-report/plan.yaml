# Computes a figure from a CSV, then writes the report behind a breakpoint.
goal: Publish the quarterly report
resource_bounds: { max_tokens_per_hour: 200000, max_execution_seconds: 600 }
budget: { max_cost_usd: 2 }
subtasks:
  - goal: Work out the mean order value, as JSON with the key "mean"
    agent: { agent_type: code, max_steps: 6 }
    inputs: { orders: orders.csv }
    checks: [{ path: mean, op: gt, value: 0 }]
  - goal: Write the summary to report.md
    agent:
      agent_type: toolcalling
      tools: [{ name: write_file, effect: write }]
      permissions: { workspace: out, write_files: true }
    breakpoints: [{ name: review_before_send }]
