// One run of a real client, from its start to the end of a model's script.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Model } from "./model.js";

/**
 * @param {import("./agents.js").Agent} agent
 * @param {import("./agents.js").Place} place
 * @param {import("./model.js").Script} script
 * @param {string[]} launcher The words before the client's own.
 * @returns {Promise<string>} All that the model was shown.
 */
export async function converse(agent, place, script, launcher = []) {
  const model = new Model(script);
  const url = await model.listen();
  const [program, ...words] = [...launcher, ...agent.command(url)];
  const env = { ...place.env, ...agent.env(url) };
  const running = promisify(execFile)(program, words, { cwd: place.cwd, env, timeout: 500_000 });
  running.child.stdin.end();
  const { stdout, stderr } = await running.finally(() => model.close());
  assert.ifError(model.failure);
  assert.ok(model.isDone, `the client stopped early:\n${stdout}${stderr}`);
  return model.shown;
}
