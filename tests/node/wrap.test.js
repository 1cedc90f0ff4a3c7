// The official TypeScript client and the official servers, either side of `wrap`.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CreateMessageRequestSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { ERROR, RECEIPT, Site, here, official } from "./site.js";

const site = new Site();
const repo = site.path("repo");
const servers = { files: [...official("server-filesystem"), repo], everything: official("server-everything") };
site.write("repo/src/.keep", "");
site.write("repo/.env", "SECRET=1");
for (const [name, command] of Object.entries(servers)) site.run(["init", "--server", name, "--", ...command]);
const drafted = site.read("zkmcp/facts.toml");
const example = (name) => fs.readFileSync(here(`../../examples/files/${name}`), "utf8");

async function connect(t, parameters, capabilities = {}) {
  const client = new Client({ name: "test", version: "1" }, { capabilities });
  await client.connect(new StdioClientTransport({ ...parameters, stderr: "ignore" }));
  t.after(() => client.close());
  return client;
}

test("the facts that init drafts pass the lint, and its policy permits nothing", async (t) => {
  assert.equal(JSON.parse(site.run(["policy", "check", "--json"])).ok, true);
  const client = await connect(t, site.wrap("files"));
  const result = await client.callTool({ name: "list_allowed_directories", arguments: {} });
  assert.equal(result._meta[ERROR].code, "policy.AUTHORIZATION_DENIED");
});

test("server-filesystem writes what the example allows, and nothing else", async (t) => {
  site.compile(example("facts.toml"), example("policy.cedar").replaceAll('"/repo', `"${repo}`));
  const client = await connect(t, site.wrap("files"));
  const { tools } = await client.listTools();
  assert.ok(tools.find((tool) => tool.name === "write_file").outputSchema);

  const write = (name) => client.callTool({ name: "write_file", arguments: { path: `${repo}/${name}`, content: "hi" } });
  assert.equal(site.verify(await write("src/a.txt")), 1);
  assert.equal(site.read("repo/src/a.txt"), "hi");

  const denied = await write("README.md");
  assert.equal(denied.isError, true);
  assert.match(denied.content[0].text, /policy does not allow it/);
  assert.equal(fs.existsSync(`${repo}/README.md`), false);

  fs.symlinkSync(`${repo}/.env`, `${repo}/src/notes`);
  const read = await client.callTool({ name: "read_text_file", arguments: { path: `${repo}/src/notes` } });
  assert.equal(read._meta[ERROR].code, "policy.AUTHORIZATION_DENIED");
});

test("server-everything looks the same through wrap, but for the receipts", async (t) => {
  site.compile(drafted, "permit (principal, action, resource);");
  const [command, ...args] = servers.everything;
  const [direct, wrapped] = [await connect(t, { command, args }), await connect(t, site.wrap("everything"))];
  assert.deepEqual(wrapped.getServerVersion(), direct.getServerVersion());
  assert.deepEqual(wrapped.getServerCapabilities(), direct.getServerCapabilities());
  for (const list of ["listTools", "listPrompts", "listResources", "listResourceTemplates"]) {
    assert.deepEqual(await wrapped[list](), await direct[list]());
  }
  const { uri } = (await direct.listResources()).resources[0];
  const results = [];
  for (const [method, params] of [
    ["callTool", { name: "get-sum", arguments: { a: 1.5, b: 2 } }],
    ["callTool", { name: "get-tiny-image", arguments: {} }],
    ["callTool", { name: "get-structured-content", arguments: { location: "Chicago" } }],
    ["getPrompt", { name: "args-prompt", arguments: { city: "Zürich" } }],
    ["readResource", { uri }],
  ]) {
    const { _meta, ...result } = await wrapped[method](params);
    assert.deepEqual(result, await direct[method](params));
    results.push(_meta[RECEIPT]);
  }
  assert.equal(site.verify(...results), 5);
});

test("progress, sampling, elicitation and tasks pass through wrap", async (t) => {
  site.compile(drafted, "permit (principal, action, resource);");
  const client = await connect(t, site.wrap("everything"), { sampling: {}, elicitation: {}, tasks: {} });
  client.setRequestHandler(CreateMessageRequestSchema, () => ({
    model: "none",
    role: "assistant",
    content: { type: "text", text: "sampled words" },
  }));
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { name: "Elicited Name" } }));
  await client.listTools();

  const steps = [];
  const long = { name: "trigger-long-running-operation", arguments: { duration: 0.6, steps: 3 } };
  await client.callTool(long, undefined, { onprogress: ({ progress }) => steps.push(progress) });
  assert.equal(steps[0], 1);
  const sampled = await client.callTool({ name: "trigger-sampling-request", arguments: { prompt: "hi" } });
  assert.match(JSON.stringify(sampled), /sampled words/);
  const elicited = await client.callTool({ name: "trigger-elicitation-request", arguments: {} });
  assert.match(JSON.stringify(elicited), /Elicited Name/);

  const research = { name: "simulate-research-query", arguments: { topic: "owls" } };
  const messages = await Array.fromAsync(client.experimental.tasks.callToolStream(research));
  assert.equal(messages[0].type, "taskCreated");
  assert.equal(site.verify(sampled, elicited, messages.at(-1).result), 3);
});

test("call starts server-filesystem in the folder that its entry names", () => {
  const own = new Site();
  const [command, ...args] = official("server-filesystem");
  own.write("project/docs/.keep", "");
  const entry = { command, args: [...args, "."], cwd: "${workspaceFolder}/docs" };
  own.write("project/.vscode/mcp.json", JSON.stringify({ servers: { files: entry } }));
  own.run(["wrap-config", "--client", "vscode", "--file", "project/.vscode/mcp.json", "--yes"]);
  const listed = own.run(["call", "--server", "files", "--tool", "list_allowed_directories"]);
  assert.ok(listed.includes(own.path("project/docs")), listed);
});
