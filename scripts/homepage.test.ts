import { expect, test } from "vitest";
import { homepage } from "./homepage.ts";

test.each([
  ["git@example.org:ann/holdpoint.git\n", "https://example.org/ann/holdpoint"],
  ["ssh://git@example.org:2222/ann/holdpoint.git", "https://example.org/ann/holdpoint"],
  ["https://ann:token@example.org:8443/ann/holdpoint.git/", "https://example.org:8443/ann/holdpoint"],
  ["/srv/git/holdpoint.git", null],
  ["file:///srv/git/holdpoint.git", null],
  ["", null],
])("the remote %j gives %s", (remote, page) => expect(homepage({}, remote)).toBe(page));

test("the environment comes before the remote", () => {
  const actions = { GITHUB_SERVER_URL: "https://example.com", GITHUB_REPOSITORY: "ann/holdpoint" };
  expect(homepage(actions, "git@example.org:a/b")).toBe("https://example.com/ann/holdpoint");
  expect(homepage({ ...actions, HOLDPOINT_HOMEPAGE: "https://example.net/h" }, "")).toBe("https://example.net/h");
  expect(() => homepage({ HOLDPOINT_HOMEPAGE: "holdpoint" }, "")).toThrow("http or https");
});
