goal: Report on the orders
agent: { agent_type: code }
inputs: { orders: orders.csv }
subtasks:
  - goal: Work out the mean order value, as JSON with the key "mean"
    checks: [{ path: mean, op: gt, value: 0 }]
  - goal: Write a summary
    checks: [{ op: contains, value: mean }]
