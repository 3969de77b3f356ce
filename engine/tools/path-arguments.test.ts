import { expect, test } from "vitest";
import { filesystemServerEffect, mapPaths, namedPaths, pathsIn } from "./path-arguments.ts";

test.each([
  [{ notebook_path: "a", new_source: "x", oldSource: "x", cell_source: "x", data_source: "x" }, ["a"]],
  [{ source: "a", destination: "b" }, ["a", "b"]],
  [{ paths: ["a", "b"], options: { outputDir: "c" }, profile: "x" }, ["a", "b", "c"]],
  [{ source: "import os\nprint(1)" }, []],
  [{ path: "x\n/../.env" }, ["x\n/../.env"]],
  [{ source: "x\n/../.env", destination: "b" }, ["x\n/../.env", "b"]],
])("the paths in %j are %j", (args, paths) => {
  expect(pathsIn(args)).toEqual(paths);
});

test("only paths are mapped", () => {
  expect(mapPaths({ path: "a", new_source: "a", n: 1 }, () => "b")).toEqual({ path: "b", new_source: "a", n: 1 });
});

test.each([
  ["search_files directory_tree move_file grepFiles list-recursive", true],
  ["read_file list_directory street_map research", false],
])("for %s, deep is %s", (tools, deep) => {
  for (const tool of tools.split(" "))
    expect(namedPaths(tool, { path: "a" }, "read")).toEqual([{ path: "a", use: "read", deep }]);
});

test.each([
  [{ uri: "file:///p/a%20b" }, ["/p/a b"]],
  [{ path: "FILE:///p/a" }, ["/p/a"]],
  [{ url: "file:///p%2Fa" }, ["/p/a"]],
  [{ path: "file:///../a" }, ["/a", "file:///../a"]],
  [{ note: "file: none" }, []],
])("a file URI in %j gives %j", (args, paths) => {
  expect(namedPaths("open", args, "unknown").map(({ path }) => path)).toEqual(paths);
});

test.each([
  ["read", "read_text_file search_files list_allowed_directories"],
  ["write", "write_file edit_file create_directory"],
  [null, "move_file constructor"],
])("the filesystem server's effect is %s for %s", (effect, tools) => {
  for (const tool of tools.split(" ")) expect(filesystemServerEffect(tool)).toBe(effect);
});
