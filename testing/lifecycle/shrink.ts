// fast-check tries its candidates again after each success, which at a tenth of a second each leaves most moves in.
import type { Move } from "./moves.ts";

/** Leaving out a start moves the runs that others pick, so the newest run is tried in their place too. */
function* candidates(moves: readonly Move[], at: number, size: number): Generator<Move[]> {
  const rest = moves.toSpliced(at, size);
  yield rest;
  if (moves.slice(at, at + size).some((move) => move.do === "start"))
    yield rest.map((move) => ("pick" in move ? { ...move, pick: 0 } : move));
}

/** Leaves out ever shorter stretches, until no single move can go or `deadline` has passed. */
export async function shrink(
  failing: readonly Move[],
  fails: (moves: readonly Move[]) => Promise<boolean>,
  deadline: number,
): Promise<readonly Move[]> {
  let moves = failing;
  for (let size = Math.ceil(moves.length / 2); Date.now() < deadline; size = Math.ceil(size / 2)) {
    const before = moves.length;
    for (let at = moves.length - size; at > -size && Date.now() < deadline; at -= size) {
      for (const shorter of candidates(moves, Math.max(at, 0), size + Math.min(at, 0))) {
        if (!(await fails(shorter))) continue;
        moves = shorter;
        break;
      }
    }
    if (size <= 1 && moves.length === before) break;
  }
  return moves;
}
