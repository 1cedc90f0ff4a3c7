// What works directly works through zkMCP. The official client uses each server of quirks-table.js directly, and then
// through `init` and `wrap`, and must see the same. Whatever is tolerated, a denied call never reaches the server.
import assert from "node:assert/strict";
import fs from "node:fs";
import test, { after } from "node:test";
import * as bothEras from "@modelcontextprotocol/client";
import * as bothErasStdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { quirks } from "./quirks-table.js";
import { ERROR, RECEIPT, Site, ZKMCP, here, start, stopAll } from "./site.js";

const site = new Site();
site.write("calls/.keep", "");
const server = [here("quirks-server.js"), site.path("calls")];
const origin = (await start([process.execPath, ...server])).found;
after(stopAll);

// The keys are made once. Each row then starts from this directory's files.
site.run(["init", "--server", "first", "--", ZKMCP, "bench-server"]);
const POLICY = 'permit (principal, action, resource) unless { action == quirky::Action::"forbidden" };';

function init(name, quirk, direct) {
  for (const file of ["zkmcp.toml", "facts.toml", "policy.cedar"]) site.write(`zkmcp/${file}`, "");
  site.run(["init", "--server", name, ...(direct.url ? ["--url", direct.url] : ["--", direct.command, ...direct.args])]);
  site.write("zkmcp/zkmcp.toml", `${site.read("zkmcp/zkmcp.toml")}${quirk.settings ?? ""}\n`);
  site.compile(site.read("zkmcp/facts.toml"), POLICY.replace("quirky", name));
}

// A subclass is probed on the process that it goes on to use, as the Python client's transport is.
class OneProcess extends bothErasStdio.StdioClientTransport {}

async function connect(t, quirk, { url, ...command }) {
  const identity = { name: "test", version: "1" };
  const client = quirk.client ? new bothEras.Client(identity, quirk.client) : new Client(identity, { capabilities: quirk.declares });
  if (quirk.client?.capabilities?.roots) client.setRequestHandler("roots/list", () => ({ roots: [{ uri: "file:///narrow" }] }));
  const Stdio = quirk.client ? OneProcess : StdioClientTransport;
  t.after(() => client.close());
  await client.connect(url ? new StreamableHTTPClientTransport(new URL(url)) : new Stdio({ ...command, stderr: "ignore" }));
  return client;
}

const echo = (client, input) => client.callTool({ name: "echo", arguments: input });

// A failure is thrown, or is a result, as the server or zkMCP has worded it.
async function failure(client, text) {
  const result = await echo(client, { text }).catch((error) => ({ isError: true, content: [{ text: error.message }] }));
  assert.equal(result.isError, true);
  return { words: result.content[0].text, retryable: result._meta?.[ERROR].retryable ?? false };
}

for (const [row, [sentence, quirk]] of Object.entries(quirks).entries()) {
  test(`a server that ${sentence}`, { timeout: 120_000 }, async (t) => {
    const name = `row${row}`;
    const input = quirk.input ?? { text: "hello" };
    const address = quirk.http ? { url: `${origin}/${row}` } : { command: process.execPath, args: [...server, String(row)] };
    const direct = await connect(t, quirk, address);
    const { tools } = await direct.listTools();
    const { content } = await echo(direct, input);
    if (quirk.turnsAway) assert.match((await failure(direct, "bad")).words, quirk.turnsAway);

    init(name, quirk, address);
    const calls = site.path(`calls/${row}`);
    fs.writeFileSync(calls, "");
    let sent = 1;
    const wrapped = await connect(t, quirk, site.wrap(name));
    assert.deepEqual((await wrapped.listTools()).tools, tools);
    if (quirk.turnsAway) {
      const { words, retryable } = await failure(wrapped, "bad");
      assert.match(words, quirk.turnsAway);
      assert.equal(retryable, quirk.retryable ?? false);
      sent += 1;
    }
    if (quirk.forgotten) {
      await echo(wrapped, { text: "restart" });
      await failure(wrapped, "lost");
      sent += 1;
    }
    const result = await echo(wrapped, input);
    assert.deepEqual(result.content, content);
    assert.ok(result._meta[RECEIPT]);
    if (quirk.byCommand) {
      const printed = site.run(["call", "--server", name, "--tool", "echo", "--arguments", JSON.stringify(input)]);
      assert.deepEqual(JSON.parse(printed).content, content);
      sent += 1;
    }

    const denied = await wrapped.callTool({ name: "forbidden", arguments: {} });
    assert.equal(denied._meta[ERROR].code, "policy.AUTHORIZATION_DENIED");
    assert.equal(fs.readFileSync(calls, "utf8"), "echo\n".repeat(sent));
  });
}
