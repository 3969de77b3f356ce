/** One fault in a file that a person wrote. Lines and columns count from 1; both are null when it has no place. */
export interface Problem {
  file: string;
  line: number | null;
  column: number | null;
  message: string;
}

export type Parsed<T> = { ok: true; value: T } | { ok: false; problems: Problem[] };

export function formatProblem({ file, line, column, message }: Problem): string {
  return `${[file, line, column].filter((part) => part !== null).join(":")}: ${message}`;
}
