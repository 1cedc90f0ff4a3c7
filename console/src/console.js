// Keeps the page current, and sends its forms. All markup comes from the server.

const PAUSE_MS = 1500;

/**
 * What the server last sent for each element, since a person changes them by typing and unfolding.
 * @type {WeakMap<Element, string>}
 */
const sent = new WeakMap();
document.querySelectorAll("[data-live] > *").forEach((element) => sent.set(element, element.outerHTML));

/**
 * @param {Element | null} element
 * @param {string} text
 */
function say(element, text) {
  if (element && element.textContent !== text) element.textContent = text;
}

/**
 * Leaves alone the children that have not changed, so focus and half-typed text survive.
 * @param {Element} shown
 * @param {Element} fresh
 */
function patch(shown, fresh) {
  const wanted = new Map([...fresh.children].map((child) => [child.id, child]));
  for (const child of [...shown.children]) {
    if (wanted.get(child.id)?.outerHTML === sent.get(child)) continue;
    if (child.contains(document.activeElement)) document.getElementById("waiting-title")?.focus();
    child.remove();
  }
  let next = shown.firstElementChild;
  for (const [id, child] of wanted) {
    if (next?.id === id) {
      next = next.nextElementSibling;
    } else {
      sent.set(child, child.outerHTML);
      shown.insertBefore(child, next);
    }
  }
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<{ ok: boolean, text: string }>}
 */
async function ask(path, options) {
  try {
    const response = await fetch(path, options);
    return { ok: response.ok, text: await response.text() };
  } catch {
    return { ok: false, text: "zkmcp console does not answer" };
  }
}

/** @returns {Promise<void>} */
async function refresh() {
  const { ok, text } = await ask(".");
  say(document.getElementById("offline"), ok ? "" : `This page is out of date: ${text}`);
  if (ok) {
    const page = new DOMParser().parseFromString(text, "text/html");
    document.title = page.title;
    for (const shown of document.querySelectorAll("[data-live]")) patch(shown, page.getElementById(shown.id) ?? shown);
  }
  setTimeout(refresh, PAUSE_MS);
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement && submitter instanceof HTMLButtonElement) || form.ariaBusy) return;
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  form.querySelectorAll("input").forEach((input) => (input.value = input.defaultValue));
  form.ariaBusy = "true";
  const headers = { "x-csrf-token": document.body.dataset.token ?? "" };
  const { ok, text } = await ask(submitter.value, { method: "POST", headers, body });
  form.ariaBusy = null;
  say(form.querySelector(".problem"), ok ? "" : `Not done: ${text}.`);
  say(document.getElementById("status"), ok ? text : "");
});

setTimeout(refresh, PAUSE_MS);
