# Drafts release notes from a commit list, under a guardrail that allows no code or network.
goal: Prepare the release notes
guardrails:
  - { name: safe_actions, predicate: csf_hazard, params: { max_prob: 0.05 } }
subtasks:
  - goal: Draft release notes for users, under the headings Added, Fixed and Removed
    inputs: { commits: commits.txt }
    constraints: [Leave out internal changes]
    checks: [{ op: contains, value: Removed }]
  - goal: Write the draft, unchanged, to RELEASE.md
    agent:
      tools: [{ name: write_file, effect: write }]
      permissions: { workspace: out, write_files: true }
    breakpoints: [{ name: review_the_draft }]
