# Scores a survey, and goes on to the comments only if there were enough responses.
goal: Summarise the customer survey
resource_bounds: { max_tokens_per_hour: 100000 }
inputs: { responses: responses.csv }
subtasks:
  - goal: Count the responses and average the scores, as JSON with the keys "count" and "mean_score"
    agent: { agent_type: code }
    checks:
      - { path: mean_score, op: gte, value: 1 }
      - { path: mean_score, op: lte, value: 5 }
  - goal: Name the three things that customers most want improved, each with a quotation
    constraints: [Quote the comments word for word]
    guardrails:
      - name: enough_responses
        predicate: metric_above
        params: { metric: count, threshold: 5 }
        message: Fewer than five responses are too few to draw themes from.
