import { expect, onTestFinished, test, vi } from "vitest";
import { deferred } from "../../core/deferred.ts";
import { Reply } from "./reply.ts";

test("a stream keeps its status through a short wait, so that a 429 is retried, and is kept alive in a long one", () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const response = { once() {}, writeHead: vi.fn(), write: vi.fn() };
  new Reply(response, true).waitFor(deferred().promise);
  vi.advanceTimersByTime(1500);
  expect(response.writeHead).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1000);
  expect(response.write).toHaveBeenCalledWith(": waiting\n\n");
});
