// Sends the console's forms. A form's `data-does` names what is done for it.

import { keepCurrent, refresh } from "./live.js";
import { makePasskey, sign } from "./passkeys.js";
import { Silence, post } from "./requests.js";

/** @returns {Promise<import("./passkeys.js").Invitation>} */
async function readInvitation() {
  return JSON.parse(await post("invitation", { token: location.hash.slice(1) }));
}

/** @returns {Promise<void>} */
async function enrol() {
  const enrolment = await makePasskey(await readInvitation());
  const fingerprint = await post("enrol", { token: location.hash.slice(1), enrolment });
  document.getElementById("fingerprint")?.append(fingerprint);
  document.getElementById("invited")?.remove();
  document.getElementById("enrolled")?.removeAttribute("hidden");
  document.getElementById("enrolled")?.focus();
}

/** @type {Record<string, (fields: Record<string, string>) => Promise<unknown>>} */
const DEEDS = {
  approve: (fields) => post("approve", fields),
  "approve-with-passkey": async (fields) => post("approve", await sign(JSON.parse(await post("warrant", fields)))),
  deny: (fields) => post("deny", fields),
  enrol,
  "sign-in": async () => {
    await post("sign-in", await sign(JSON.parse(await post("challenge"))));
    location.reload();
  },
  "sign-out": async () => {
    await post("sign-out");
    location.reload();
  },
};

/**
 * @param {unknown} error
 * @returns {string}
 */
function explain(error) {
  if (error instanceof Silence) return "The console did not answer, so this may not be done. Try again.";
  return `Not done: ${(error instanceof Error ? error.message : String(error)).replace(/\.$/, "")}.`;
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  const deed = DEEDS[form.dataset.does ?? ""];
  if (!deed) return;
  event.preventDefault();
  const call = form.closest("article");
  const scope = call ?? form.closest("main") ?? form;
  if (scope.ariaBusy) return;
  const problem = scope.querySelector(".problem") ?? document.getElementById("notice");
  problem?.replaceChildren();
  scope.ariaBusy = "true";
  try {
    await deed(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)])));
    call?.querySelectorAll("form").forEach((each) => each.reset());
    call?.focus({ preventScroll: true });
  } catch (error) {
    problem?.replaceChildren(explain(error));
    // It stays, and typing replaces it.
    /** @type {HTMLInputElement | null} */ (form.querySelector("input[type=password]"))?.select();
  }
  if (call) await refresh();
  scope.ariaBusy = null;
});

/**
 * @param {HTMLElement} form
 * @returns {Promise<void>}
 */
async function welcome(form) {
  // A second invitation that is opened in the same tab changes only the fragment.
  addEventListener("hashchange", () => location.reload());
  try {
    form.querySelector(".name")?.append((await readInvitation()).person);
    form.hidden = false;
  } catch (error) {
    document.querySelector(".problem")?.append(explain(error));
  }
}

const invited = document.getElementById("invited");
if (invited) welcome(invited);
else if (document.querySelector("main [data-live]")) keepCurrent();
