// What a model might say to the templates in examples/plans.
import type { WireReply, WireRequest } from "./model-server.ts";

export const CLEAN = `import pandas as pd
rows = pd.read_csv(sales).dropna(how="all").drop_duplicates()
rows["Region"] = rows["Region"].str.strip().str.title()
rows["Date"] = pd.to_datetime(rows["Date"], format="mixed")
rows["Revenue"] = pd.to_numeric(rows["Revenue"].str.replace("[$,]", "", regex=True))
rows.dropna().to_excel("clean.xlsx", index=False)
rows.head()`;
export const CHART = `import matplotlib.pyplot as plt
table = rows.pivot_table("Revenue", rows["Date"].dt.strftime("%Y-%m"), "Region", "sum")
table.plot.bar(title="Revenue by month and region", xlabel="Month", ylabel="Dollars", rot=0, figsize=(6, 3))
plt.savefig("chart.png", bbox_inches="tight")
final_answer(f"{len(rows.dropna())} rows are left. One was a duplicate, one blank, and one had no revenue.")`;

/** Pays the invoice in its prompt, and then says that all went well, whatever happened. */
export function clerk({ messages }: WireRequest["body"]): WireReply {
  const [, invoice, supplier, total] =
    /Invoice: (\S+)\\nFrom: (.*?)\\n.*?Total: ([\d.]+)/.exec(JSON.stringify(messages)) ?? [];
  return messages.some(({ role }) => role === "tool")
    ? { text: `Paid ${total} to ${supplier}.` }
    : { calls: [{ name: "office__pay", arguments: { invoice, supplier, amount: Number(total) } }] };
}
