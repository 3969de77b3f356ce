# Pays each invoice in an inbox, four at a time. Small ones pass by a rule, and large ones wait for you.
#
# It needs an MCP server named office, which a plan cannot add. Holdpoint comes with a pretend one, which moves no
# money. Add this to settings.json, with your own two paths:
#
#   "mcp_servers": {
#     "office": {
#       "command": "node",
#       "args": ["/path/to/holdpoint/examples/office/server.mjs", "/path/to/payments.jsonl"],
#       "effects": { "pay": "pay" },
#       "once_by": { "pay": ["invoice"] }
#     }
#   }
#
# In the packaged app, /path/to/holdpoint is its resources/app.asar.unpacked, which has node_modules/node/bin/node.
# With once_by, a second payment of an invoice is a repeat whatever its amount, and waits for you.
goal: Pay the invoice
constraints: ["Pay the total once. If that fails, say so and do not try again."]
success_criteria: [The answer is one line that names the supplier and the amount.]
for_each: { files: inbox/*.txt, skip_done: true }
parallel: 4
on_failure: continue
resource_bounds: { max_tokens_per_hour: 500000 }
rules:
  - name: Small invoices
    tool: office.pay
    when: args.amount > 0 && args.amount <= 200
    action: pass
    limit: { sum: args.amount, max: 1000, per: day }
agent:
  max_steps: 4
  tools: [{ name: office.pay, effect: pay }]
  permissions: { network: true }
