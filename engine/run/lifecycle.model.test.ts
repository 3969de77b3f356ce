import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { type Move, sequences, WAYS } from "../../testing/lifecycle/moves.ts";
import { play, type Tally } from "../../testing/lifecycle/play.ts";
import { shrink } from "../../testing/lifecycle/shrink.ts";
import { Stage } from "../../testing/lifecycle/stage.ts";
import { tempDir } from "../../testing/temp-dir.ts";

// A long run: HOLDPOINT_SEQUENCES=2000 HOLDPOINT_SEED=1 npx vitest run lifecycle.model --reporter=verbose
const numRuns = Number(process.env.HOLDPOINT_SEQUENCES ?? 30);
const seed = Number(process.env.HOLDPOINT_SEED ?? 20261227);

/** Some reads of the ledger grow with the number of runs in it. */
const SEQUENCES_IN_A_FOLDER = 200;
const SHRINKING_MS = 120_000;
const MOVES = "start,reply,pause,step,note,approve,reject,crash,suspend,continue,kill,kill run,re-arm".split(",");

// Windows cannot suspend a process with a signal.
test.skipIf(process.platform === "win32")(
  "the promises hold after every move of random sequences, over two hosts and every way in",
  { timeout: 300_000 + numRuns * 5000 },
  async ({ annotate }) => {
    const compileCache = tempDir();
    const tally: Tally = {};
    let stage = await Stage.open(compileCache);
    onTestFinished(() => stage.close());
    const faultIn = (moves: readonly Move[]): Promise<Error | null> =>
      play(stage, moves, tally).then(
        () => null,
        (error: Error) => error,
      );

    const drawn = await fc.sample(sequences, { numRuns, seed });
    for (const [index, moves] of drawn.entries()) {
      if (index > 0 && index % SEQUENCES_IN_A_FOLDER === 0) {
        await stage.close();
        stage = await Stage.open(compileCache);
      }
      const cause = await faultIn(moves);
      if (!cause) continue;
      const failsAlike = async (fewer: readonly Move[]) => (await faultIn(fewer))?.message === cause.message;
      const shortest = await shrink(moves, failsAlike, Date.now() + SHRINKING_MS);
      const heading = `Sequence ${index + 1} of seed ${seed}, shrunk from ${moves.length} moves to ${shortest.length}`;
      throw new Error([`${heading}: ${cause.message}`, ...shortest.map((move) => JSON.stringify(move))].join("\n"), {
        cause,
      });
    }

    await annotate(`${numRuns} sequences from seed ${seed} made these moves: ${JSON.stringify(tally)}`);
    expect([...MOVES, ...WAYS].filter((name) => !tally[name])).toEqual([]);
  },
);
