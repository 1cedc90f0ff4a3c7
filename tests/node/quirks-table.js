// Servers that differ from a plain one in one way each. Most were reported against an SDK or a real server.
//
// What the server does, in quirks-server.js:
//   http        it is reached over Streamable HTTP, and not on stdio
//   tool        what its tool `echo` has beside its name, or a function of the client's capabilities that gives that
//   offers      its capabilities beside `tools`
//   answer      (request, state) gives the `result` or `error`, or nothing for the plain one
//   write       (message) gives the bytes that stand for a message
//   respond     (exchange) writes the HTTP response itself, and returns true if it has
//   forgotten   (request) gives the status and the body for a session that it does not know
//   startsIn    the milliseconds until it reads its input
//   redirects, hasStream, answersNotifications   as they say
// What the test does, in quirks.test.js:
//   input       the arguments of the call
//   client      the options of a client of both eras, in place of the legacy one
//   declares    the legacy client's capabilities
//   settings    lines for the server's table in zkmcp.toml
//   turnsAway   the call with the text "bad" fails, with these words, and the next works
//   retryable   that failure is worth another try
//   byCommand   `zkmcp call` is tried too
import zlib from "node:zlib";

const json = JSON.stringify;
const failure = (id, code, message) => ({ jsonrpc: "2.0", id, error: { code, message } });
const schema = (properties, rest) => ({ inputSchema: { type: "object", properties, ...rest } });
const logging = (fields) => ({ write: (message) => `${json({ level: "info", id: message.id, ...fields })}\n${json(message)}` });
const UI = "io.modelcontextprotocol/ui";

function turningAway(status, headers, body, expected) {
  const respond = ({ request, response }) => request.params?.arguments?.text === "bad" && response.writeHead(status, headers).end(body);
  return { http: true, respond, ...expected };
}

function compressing(encoding, compress, isWanted) {
  const respond = ({ headers, response, message }) =>
    message && isWanted(headers) && response.writeHead(200, { "content-type": "application/json", "content-encoding": encoding }).end(compress(json(message)));
  return { http: true, respond };
}

export const quirks = {
  "has no quirk": {},

  // Its lists and its handshake.
  "offers prompts and does not list them": { offers: { prompts: {} } },
  "gives an empty cursor on every page": {
    answer: ({ method }, { tools }) => method === "tools/list" && { result: { tools, nextCursor: "" } },
  },
  "gives the same cursor on every page": {
    answer: ({ method }, { tools }) => method === "tools/list" && { result: { tools, nextCursor: "end" } },
  },
  "takes either of two arguments": {
    tool: schema({ id: { type: "integer" }, name: { type: "string" } }, { anyOf: [{ required: ["id"] }, { required: ["name"] }] }),
    input: { name: "ann" },
  },
  "takes null for a required argument": { tool: schema({ path: { type: ["string", "null"] } }, { required: ["path"] }), input: { path: null } },
  "names a file in a description": { tool: { description: "List the hosts. They are read from ~/.ssh/config." } },
  "varies a tool's _meta by the client's capabilities": {
    tool: (capabilities) => capabilities.extensions?.[UI] && { _meta: { ui: { resourceUri: "ui://echo" } } },
    declares: { extensions: { [UI]: { mimeTypes: ["text/html;profile=mcp-app"] } } },
  },
  "rejects any _meta": {
    answer: ({ params }) => params?._meta && { error: { code: -32602, message: "unknown field _meta" } },
    settings: "send_receipt = false",
  },
  "starts slowly and rejects a second initialize": {
    startsIn: 800,
    answer: ({ method }, { greetings }) => method === "initialize" && greetings > 1 && { error: { code: -32600, message: "already initialized" } },
    client: { versionNegotiation: { mode: "auto", probe: { timeoutMs: 300 } } },
  },
  "repeats whatever version it is asked for": {
    answer: ({ method, params }, { welcome }) => method === "initialize" && { result: { ...welcome, protocolVersion: params.protocolVersion } },
    byCommand: true,
  },
  "asks a client of both eras for its roots": {
    answer: async ({ method }, { roots }) => method === "tools/call" && { result: { content: [{ type: "text", text: json(await roots) }] } },
    client: { versionNegotiation: { mode: "auto" }, capabilities: { roots: {} } },
  },

  // What it writes.
  "logs JSON with an id": logging({}),
  "logs JSON with an id and a method": logging({ method: "ping" }),
  "logs JSON with an id and an error": logging({ error: { code: 1, message: "none" } }),
  "logs JSON with an id and a result": logging({ result: {} }),
  "logs each message as text, and ends lines with CRLF": { write: (message) => `[info] sending ${json(message)}\r\n${json(message)}\r` },
  "writes Latin-1": { write: (message) => Buffer.from(json(message), "latin1"), input: { text: "café" } },
  "writes Latin-1 over HTTP": { http: true, write: (message) => Buffer.from(json(message), "latin1"), input: { text: "café" } },
  "cuts an emoji in half": { answer: ({ method }) => method === "tools/call" && { result: { content: [{ type: "text", text: "ok 🛠".slice(0, 4) }] } } },
  "gives ids back as strings": { write: (message) => json({ ...message, id: String(message.id) }) },
  "answers notifications": { answersNotifications: true },

  // Its HTTP.
  "compresses unless told not to": compressing("deflate", zlib.deflateSync, (headers) => headers["accept-encoding"] !== "identity"),
  "compresses whatever it is told": compressing("gzip", zlib.gzipSync, () => true),
  "compresses a stream that it leaves open": {
    http: true,
    respond({ response, message }) {
      if (!message) return false;
      const gzip = zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH });
      gzip.pipe(response.writeHead(200, { "content-type": "text/event-stream", "content-encoding": "gzip" }));
      gzip.write(`data: ${json(message)}\n\n`);
      return true;
    },
  },
  "redirects to its address with a slash": { http: true, redirects: true },
  "puts each answer in an array": { http: true, write: (message) => json([message]) },
  "answers a notification with 200 and null": {
    http: true,
    respond: ({ response, message }) => !message && response.writeHead(200, { "content-type": "application/json" }).end("null"),
  },
  "accepts a call, and answers on the session's stream": {
    http: true,
    hasStream: true,
    respond({ request, response, message, state }) {
      if (request.method !== "tools/call") return false;
      state.stream.then((stream) => setTimeout(() => stream.write(`data: ${json(message)}\n\n`), 50));
      return response.writeHead(202).end();
    },
  },
  "renames its session after the handshake": {
    http: true,
    respond({ request, rename }) {
      if (request.method === "tools/list") rename();
      return false;
    },
  },

  // Its refusals.
  "turns a call away with 400 and a null id": turningAway(400, { "content-type": "application/json" }, json(failure(null, -32600, "no session named bad")), {
    turnsAway: /no session named bad/,
  }),
  "turns a call away with 422 in plain text": turningAway(422, {}, "text must be good", { turnsAway: /text must be good/ }),
  "wants another scope": turningAway(403, { "www-authenticate": 'Bearer error="insufficient_scope", scope="notes:write"' }, "needs notes:write", {
    turnsAway: /notes:write/,
  }),
  "limits the rate": turningAway(429, { "retry-after": "7" }, "slow down", { turnsAway: /slow down/, retryable: true }),
  "forgets a session, and says so with 400 and the request's id": { http: true, forgotten: ({ id }) => [400, json(failure(id, -32000, "Bad Request"))] },
  "forgets a session, and says so with 400 and a null id": { http: true, forgotten: () => [400, json(failure(null, -32000, "No valid session ID provided"))] },
  "forgets a session, and says so with 401": { http: true, forgotten: () => [401, "Unauthorized: Session not found"] },
  "forgets a session, and says so with 200": { http: true, forgotten: ({ id }) => [200, json(failure(id, -32001, "Session expired"))] },
};
