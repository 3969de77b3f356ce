- |
  I'll look for the orders file and read it.
  ```python
  import os
  print(os.listdir("."))
  text = open("orders.csv").read()
  ```
- |
  There are no files here, but the data is already in `orders`.
  ```python
  import csv
  import statistics

  rows = list(csv.DictReader(orders.splitlines()))
  mean = statistics.mean(float(row["value"]) for row in rows)
  print(len(rows), "orders, mean", mean)
  ```
- |
  That is the figure that was asked for.
  ```python
  final_answer({"mean": mean, "orders": len(rows)})
  ```
- |
  I'll total the orders by region and write them up.
  ```python
  import csv
  from collections import Counter

  rows = list(csv.DictReader(orders.splitlines()))
  totals = Counter()
  for row in rows:
      totals[row["region"]] += float(row["value"])

  mean = sum(totals.values()) / len(rows)
  lines = [f"This week had **{len(rows)} orders**, worth **{mean:.2f}** on average.", ""]
  lines += ["| Region | Total |", "|---|--:|"]
  lines += [f"| {region} | {total:.2f} |" for region, total in totals.most_common()]
  final_answer("\n".join(lines))
  ```
