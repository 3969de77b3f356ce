import { join } from "node:path";

export const ledgerPath = (home: string): string => join(home, "ledger.db");
