// `mcp-server-sqlite`, behind the facts and the policy that `init` leaves for it.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ERROR, Site, here } from "./site.js";

test("mcp-server-sqlite runs what the example allows, and nothing else", async (t) => {
  const site = new Site();
  const database = new DatabaseSync(site.path("shop.db"));
  database.exec("CREATE TABLE notes (body); CREATE TABLE secrets (value); INSERT INTO secrets VALUES ('hidden')");
  const server = here("../../target/python-old/bin/mcp-server-sqlite");
  site.run(["init", "--server", "shop-db", "--", server, "--db-path", site.path("shop.db")]);
  const [, commented] = site.read("zkmcp/policy.cedar").split("// An example for mcp-server-sqlite:");
  site.compile(site.read("zkmcp/facts.toml"), commented.replaceAll(/^\/\/ ?/gm, ""));
  assert.equal(JSON.parse(site.run(["policy", "check", "--json"])).ok, true);

  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ ...site.wrap("shop-db"), stderr: "ignore" }));
  t.after(() => client.close());
  const run = (name, query) => client.callTool({ name, arguments: { query } });

  const inserted = await run("write_query", "INSERT INTO notes VALUES ('drop shipping is slow')");
  const read = await run("read_query", "SELECT /* DROP TABLE notes */ body FROM Notes");
  assert.equal(site.verify(inserted, read), 2);
  assert.match(read.content[0].text, /drop shipping is slow/);

  for (const [tool, query] of [
    ["write_query", "DELETE FROM notes"],
    ["write_query", "INSERT INTO notes SELECT value FROM secrets"],
    ["read_query", "SELECT 'hidden' IN [SECRETS]"],
  ]) {
    assert.equal((await run(tool, query))._meta[ERROR].code, "policy.AUTHORIZATION_DENIED");
  }
  assert.equal(database.prepare("SELECT count(*) AS notes FROM notes").get().notes, 1);
});
