// What `init` drafts for tools that take a command, and for a directory from before effects.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { Site, here, official } from "./site.js";

const text = { type: "string" };
const tools = [
  { name: "exec", inputSchema: { type: "object", properties: { command: text, cwd: text, timeout: { type: "integer" } }, required: ["command"] } },
  { name: "ask", description: "Asks the MySQL database.", inputSchema: { type: "object", properties: { query: text }, required: ["query"] } },
];
const lister = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const results = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "box", version: "1" } },
    "tools/list": { tools: ${JSON.stringify(tools)} },
  };
  const answer = method in results ? { result: results[method] } : { error: { code: -32601, message: "no such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});`;

const site = new Site();
site.write("lister.cjs", lister);
site.write("project/README.md", "");
site.run(["init", "--server", "box", "--", process.execPath, site.path("lister.cjs")]);
const [facts, policy] = [site.read("zkmcp/facts.toml"), site.read("zkmcp/policy.cedar")];
const uncommented = policy.replaceAll(/^\/\/ (?=permit|when)/gm, "");

test("the drafted permits let an agent look, and no more", () => {
  site.compile(facts, uncommented);
  const cases = [
    ["exec", '{ command = "cat README.md", timeout = 5 }', "allow"],
    ["exec", '{ command = "cat README.md", cwd = "/" }', "deny"],
    ["exec", '{ command = "rm README.md" }', "deny"],
    ["ask", '{ query = "SELECT * FROM notes" }', "allow"],
    ["ask", '{ query = "DELETE FROM notes" }', "deny"],
    ["ask", '{ query = "USE other" }', "hold"],
  ];
  const tests = cases.map(([tool, sent, expect]) => `[[test]]\nserver = "box"\ntool = "${tool}"\narguments = ${sent}\nexpect = "${expect}"\n`);
  site.write("zkmcp/policy.tests.toml", tests.join(""));
  assert.match(site.run(["policy", "test", "--workspace", "project"]), /6 passed, 0 failed/);
});

test("check holds an effect against the schema, and suggests one that is missing", () => {
  const check = (changed) => {
    site.write("zkmcp/facts.toml", changed);
    site.write("zkmcp/policy.cedar", "");
    return site.run(["policy", "check"]);
  };
  assert.match(check(facts), /0 errors, 0 warnings/);
  const suggested = /`query`, is free.*add effects = \[\{ type = "sql", from = \["\/query"\], dialect = "mysql" \}\]/;
  assert.match(check(facts.replace(/effects = .*"sql".*/, "")), suggested);
  assert.throws(() => check(facts.replace("/cwd", "/folder")), { stdout: /effect: `\/folder` is not in the tool's input schema/ });
});

test("a directory from before effects gets facts for the filesystem server", () => {
  const older = fs.readFileSync(here("../../examples/memory/facts.toml"), "utf8");
  site.compile(older, "");
  site.run(["init", "--server", "files", "--", ...official("server-filesystem"), site.path("project")]);
  assert.match(site.read("zkmcp/facts.toml"), /facts\.path/);
  assert.doesNotMatch(site.read("zkmcp/facts.toml"), /effects/);
});
