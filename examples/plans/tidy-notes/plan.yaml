# Merges a folder of notes into one file. Each deletion is held for you.
goal: Tidy the meeting notes
resource_bounds: { max_disk_bytes: 100000, max_execution_seconds: 600 }
agent:
  max_steps: 12
  tools:
    - { name: list_files, effect: read }
    - { name: read_file, effect: read }
    - { name: write_file, effect: write }
    - { name: delete_file, effect: delete }
  permissions: { workspace: notes, read_files: true, write_files: true }
subtasks:
  - goal: Merge every .txt file into all-notes.md, with a heading for each
    success_criteria: [No line of the originals is lost]
  - goal: Delete the .txt files that were merged
    breakpoints: [{ name: check_the_merge, description: Open notes/all-notes.md first. }]
