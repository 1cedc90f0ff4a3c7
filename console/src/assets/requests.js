// Requests to the console.

/** A console that hangs is told of as one that has stopped. */
const PATIENCE_MS = 6000;
/** Unlocking a key with a passphrase takes seconds. */
const PATIENCE_FOR_A_CHANGE_MS = 60000;

/** The console has said no, and its message says why. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export class Silence extends Error {}

/**
 * @param {string} address
 * @param {RequestInit} options
 * @returns {Promise<{ text: string, tag: string | null } | null>} null if the page has not changed
 */
async function ask(address, options) {
  let response;
  let text;
  try {
    response = await fetch(address, options);
    text = await response.text();
  } catch {
    throw new Silence();
  }
  if (response.status === 304) return null;
  if (response.ok) return { text, tag: response.headers.get("etag") };
  // The console's own refusals are plain text. A proxy's are not for showing.
  const isOurs = response.headers.get("content-type")?.startsWith("text/plain") && response.headers.has("x-robots-tag");
  if (!isOurs && response.status >= 500) throw new Silence();
  throw new Refusal(response.status, isOurs ? text : `the console answered with status ${response.status}`);
}

/**
 * @param {string} address
 * @param {string | null} [tag] of the page as it is known
 * @returns {Promise<{ page: Document, tag: string | null } | null>} null if it has not changed
 */
export async function getPage(address, tag) {
  const answer = await ask(address, { headers: tag ? { "if-none-match": tag } : {}, signal: AbortSignal.timeout(PATIENCE_MS) });
  return answer && { page: new DOMParser().parseFromString(answer.text, "text/html"), tag: answer.tag };
}

/**
 * @param {string} path below the console's first page
 * @param {Record<string, string>} [fields]
 * @returns {Promise<string>}
 */
export async function post(path, fields = {}) {
  const { home, token } = document.body.dataset;
  const answer = await ask(`${home}${path}`, {
    method: "POST",
    headers: { "x-csrf-token": token ?? "" },
    body: new URLSearchParams(fields),
    signal: AbortSignal.timeout(PATIENCE_FOR_A_CHANGE_MS),
  });
  return answer?.text ?? "";
}
