# Finds and mends a fault in a repository, and runs its tests. For your own, change workspace, folder, context and checks.
goal: Make the failing tests pass
constraints: [Mend the code. Do not change or skip a test.]
success_criteria: [The answer says what was wrong and what you changed.]
context: The tests run with python3 -m unittest.
rules: [{ when: undoable, folder: shop, action: pass }]
needs: { max_working_seconds: 3600, max_files_changed: 200 }
agent:
  max_steps: 200
  max_tool_calls: 500
  code_timeout_s: 600
  tools:
    - { name: list_files, effect: read }
    - { name: read_file, effect: read }
    - { name: search_files, effect: read }
    - { name: edit_file, effect: write }
    - { name: write_file, effect: write }
    - { name: shell, effect: shell }
  permissions: { workspace: shop, read_files: true, write_files: true, shell: true }
checks: [{ command: python3 -m unittest }]
review: true
