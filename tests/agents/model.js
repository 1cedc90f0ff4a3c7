// A model on loopback that makes the tool calls of a script, in the dialects of Anthropic's, OpenAI's and Google's APIs.
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

/**
 * @typedef {{ tool: string, input: object | string, server?: string }} Call `server` is an MCP server's name.
 * @typedef {Generator<Call, void, string>} Script Each `yield` gives what the model is shown of that call.
 * @typedef {object} Dialect
 * @property {RegExp} path
 * @property {(request: any) => unknown[]} results Those of all calls so far.
 * @property {(call: Call | undefined, id: string) => any[]} events The answer. Without a call, it ends the turn.
 */

/** @type {Dialect} */
const ANTHROPIC = {
  path: /\/messages(\?|$)/,
  results: (request) =>
    request.messages
      .flatMap((message) => message.content)
      .filter((block) => block.type === "tool_result")
      .map((block) => block.content),
  events(call, id) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const name = call?.server ? `mcp__${call.server}__${call.tool}` : call?.tool;
    const block = call ? { type: "tool_use", id: `toolu_${id}`, name, input: {} } : { type: "text", text: "" };
    const delta = call ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) } : { type: "text_delta", text: "Done." };
    return [
      { type: "message_start", message: { id: `msg_${id}`, type: "message", role: "assistant", model: "scripted", content: [], usage } },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

/** @type {(call: Call | undefined, id: string) => object} */
function openAiItem(call, id) {
  if (!call) return { type: "message", role: "assistant", id, content: [{ type: "output_text", text: "Done." }] };
  if (typeof call.input === "string") return { type: "custom_tool_call", call_id: id, name: call.tool, input: call.input };
  const namespace = call.server && `mcp__${call.server}`;
  return { type: "function_call", call_id: id, namespace, name: call.tool, arguments: JSON.stringify(call.input) };
}

/** @type {Dialect} */
const OPENAI = {
  path: /\/responses$/,
  results: (request) => request.input.filter((item) => item.type?.endsWith("_call_output")).map((item) => item.output),
  events: (call, id) => [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item: openAiItem(call, id) },
    { type: "response.completed", response: { id, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } } },
  ],
};

/** @type {Dialect} */
const GOOGLE = {
  path: /:streamGenerateContent/,
  results: (request) => request.contents.flatMap((content) => content.parts).flatMap((part) => part.functionResponse?.response ?? []),
  events(call) {
    const name = call?.server ? `mcp_${call.server}_${call.tool}` : call?.tool;
    const part = call ? { functionCall: { name, args: call.input } } : { text: "Done." };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata: { totalTokenCount: 2 } }];
  },
};

export class Model {
  /** Every request's body, which is all that the model was shown. */
  shown = "";
  isDone = false;
  /** What the script threw, such as a failed assertion. */
  failure;
  #calls = 0;
  #script;
  #server = http.createServer((request, response) => this.#answer(request, response));

  /** @param {Script} script */
  constructor(script) {
    this.#script = script;
  }

  /** @returns {Promise<string>} Its URL. */
  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${this.#server.address().port}`;
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  /** @type {(request: http.IncomingMessage, response: http.ServerResponse) => Promise<void>} */
  async #answer(request, response) {
    const dialect = [ANTHROPIC, OPENAI, GOOGLE].find(({ path }) => path.test(request.url));
    if (request.method !== "POST" || !dialect) {
      response.writeHead(404).end();
      return;
    }
    const body = await json(request);
    this.shown += `${JSON.stringify(body)}\n`;
    // A request without tools is one of the client's own, such as for a conversation's title.
    const isTurn = body.tools?.length || body.input;
    const call = isTurn ? this.#next(dialect.results(body).at(-1)) : undefined;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of dialect.events(call, `call${++this.#calls}`)) {
      if (event.type) response.write(`event: ${event.type}\n`);
      response.write(`data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }

  /** @type {(result: unknown) => Call | undefined} */
  #next(result) {
    try {
      const { done, value } = this.#script.next(typeof result === "string" ? result : JSON.stringify(result));
      this.isDone = done;
      return value;
    } catch (error) {
      this.failure = error;
      return undefined;
    }
  }
}
