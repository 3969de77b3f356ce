# Cleans an untidy spreadsheet with pandas, and charts it. It needs the Python environment, from Settings.
goal: Clean the sales data, and chart revenue by month and region
success_criteria:
  - clean.xlsx has one row for each order, with real dates, numbers and one spelling of each region.
  - chart.png has a title and labelled axes.
  - The answer says what was mended or dropped, and how many rows are left.
inputs: { sales: sales.csv }
rules: [{ when: undoable, folder: out, action: pass }]
needs: { max_working_seconds: 3600 }
agent:
  agent_type: code
  syntax: full
  max_steps: 200
  max_tool_calls: 200
  code_timeout_s: 600
  permissions: { workspace: out, read_files: true, write_files: true }
checks: [{ file: clean.xlsx }, { file: chart.png }]
review: true
