// A plain legacy server with the tools `echo` and `forbidden`, and the quirks of quirks-table.js.
// It uses no SDK, which would not let it misbehave. Each call that it runs is a line of FOLDER/ROW.
//
//   node quirks-server.js FOLDER ROW    one row, on stdio
//   node quirks-server.js FOLDER        every row, at /ROW over HTTP
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import readline from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { quirks } from "./quirks-table.js";

const [folder, onStdio] = process.argv.slice(2);
const rows = Object.values(quirks);
const INPUT = { inputSchema: { type: "object", properties: { text: { type: "string" } } } };
const bytes = (quirk, message) => quirk.write?.(message) ?? JSON.stringify(message);

// The response to a request.
async function respond(row, request, state) {
  const quirk = rows[row];
  const { id, method, params } = request;
  if (method === "initialize") {
    state.greetings = (state.greetings ?? 0) + 1;
    state.capabilities = params.capabilities;
    state.welcome = { protocolVersion: "2025-06-18", capabilities: { tools: {}, ...quirk.offers }, serverInfo: { name: "quirky", version: "1" } };
    const tool = typeof quirk.tool === "function" ? quirk.tool(params.capabilities) : quirk.tool;
    state.tools = [{ name: "echo", ...INPUT, ...tool }, { name: "forbidden", ...INPUT }];
  }
  if (method === "tools/call") fs.appendFileSync(`${folder}/${row}`, `${params.name}\n`);
  const result = {
    initialize: state.welcome,
    ping: {},
    "tools/list": { tools: state.tools },
    "tools/call": { content: [{ type: "text", text: JSON.stringify(params?.arguments) }] },
  }[method];
  const plain = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  return { jsonrpc: "2.0", id, ...((await quirk.answer?.(request, state)) || plain) };
}

async function serveStdio(row) {
  const quirk = rows[row];
  const send = (message) => process.stdout.write(Buffer.concat([Buffer.from(bytes(quirk, message)), Buffer.from("\n")]));
  const roots = Promise.withResolvers();
  const state = { roots: roots.promise };
  await sleep(quirk.startsIn ?? 0);
  readline.createInterface({ input: process.stdin }).on("line", async (line) => {
    const message = JSON.parse(line);
    if (message.id === "roots") return roots.resolve(message.result?.roots ?? "refused");
    if (!message.method) return;
    if (message.id !== undefined) return send(await respond(row, message, state));
    if (quirk.answersNotifications) send({ jsonrpc: "2.0", id: null, result: {} });
    if (message.method !== "notifications/initialized") return;
    if (state.capabilities.roots && quirk.client) send({ jsonrpc: "2.0", id: "roots", method: "roots/list" });
    else roots.resolve("none");
  });
}

const sessions = new Map();

async function serveHttp(incoming, response) {
  const { url, method, headers } = incoming;
  const row = parseInt(url.slice(1));
  const quirk = rows[row];
  if (!quirk) return response.writeHead(404).end();
  if (quirk.redirects && !url.endsWith("/")) return response.writeHead(307, { location: `${url}/` }).end();
  let session = headers["mcp-session-id"];
  let state = sessions.get(session);
  if (method === "GET" && quirk.hasStream) {
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    return state.onStream(response);
  }
  if (method !== "POST") return response.writeHead(405).end();

  const request = JSON.parse(await text(incoming));
  const rename = () => {
    sessions.delete(session);
    session = randomUUID();
    sessions.set(session, state);
    response.setHeader("mcp-session-id", session);
  };
  if (request.method === "initialize") {
    const { promise, resolve } = Promise.withResolvers();
    state = { stream: promise, onStream: resolve };
    rename();
  }
  if (!state) {
    const [status, body] = quirk.forgotten?.(request) ?? [404, ""];
    return response.writeHead(status, { "content-type": "application/json" }).end(body);
  }
  if (request.params?.arguments?.text === "restart") sessions.delete(session);
  const message = request.id === undefined ? undefined : await respond(row, request, state);
  if (quirk.respond?.({ request, headers, response, message, state, rename })) return;
  if (!message) return response.writeHead(202).end();
  response.writeHead(200, { "content-type": "application/json" }).end(bytes(quirk, message));
}

if (onStdio) {
  await serveStdio(Number(onStdio));
} else {
  const listener = http.createServer(serveHttp);
  listener.listen(0, "127.0.0.1", () => console.log(`listening on http://127.0.0.1:${listener.address().port}`));
  process.stdin.on("end", () => process.exit()).resume();
}
