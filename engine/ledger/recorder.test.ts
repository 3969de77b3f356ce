import { setImmediate as turn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Recorder } from "./recorder.ts";

function slowLedger() {
  const [commits, done] = [[], []];
  const append = (events) => new Promise((resolve, reject) => commits.push({ events, resolve, reject }));
  const recorder = new Recorder({ append }, () => {});
  const commit = (event) => {
    recorder.add(event);
    recorder.flush().then(
      () => done.push(event),
      () => done.push(`${event} failed`),
    );
  };
  return { commits, done, commit };
}

test("all who wait during one commit share the next, and none goes on before its own", async () => {
  const { commits, done, commit } = slowLedger();
  for (const event of "abc") commit(event);
  commits[0].resolve();
  await turn();
  expect(done).toEqual(["a"]);
  commit("d");
  commits[1].resolve();
  await turn();
  expect(done).toEqual(["a", "b", "c"]);
  expect(commits.map(({ events }) => events.join(""))).toEqual(["a", "bc", "d"]);
});

test("a shared commit that fails lets none go on, and its events lead the next", async () => {
  const { commits, done, commit } = slowLedger();
  for (const event of "abc") commit(event);
  commits[0].resolve();
  await turn();
  commit("d");
  commits[1].reject(new Error("disk is full"));
  await turn();
  expect(done).toEqual(["a", "b failed", "c failed"]);
  expect(commits[2].events).toEqual(["b", "c", "d"]);
});
