// Keeps the page current. All markup comes from the server.

import { Refusal, getPage } from "./requests.js";

const PAUSE_MS = 1500;
/** How long the person must have been still before calls that have left the queue make room. */
const STILL_MS = 8000;

/**
 * What the server last sent for each element, since a person changes them by typing and unfolding.
 * @type {WeakMap<Element, string>}
 */
const sent = new WeakMap();
/**
 * The calls that have left the queue and are still shown, each with the time at which it left.
 * @type {Map<HTMLElement, number>}
 */
const left = new Map();
/** @type {string | null} */
let tag = null;
let lastStirred = 0;
/** One look at a time, so that an older answer cannot undo a newer one. */
let looking = Promise.resolve();

/** @param {Element} element */
function remember(element) {
  for (const each of [element, ...element.querySelectorAll("[data-live] > *")]) sent.set(each, each.outerHTML);
}

/**
 * A form's `id` property is its field of that name.
 * @param {Element} element
 * @returns {string}
 */
function idOf(element) {
  return element.getAttribute("id") ?? "";
}

/**
 * @param {Element} call
 * @returns {boolean}
 */
function holdsTyping(call) {
  return [...call.querySelectorAll("input")].some((input) => input.value !== input.defaultValue);
}

/**
 * Leaves alone the children that have not changed, so that focus and half-typed text survive.
 * @param {Element} shown
 * @param {Element} fresh
 */
function patch(shown, fresh) {
  const wanted = new Map([...fresh.children].map((child) => [idOf(child), child]));
  for (const child of [...shown.children]) {
    const update = wanted.get(idOf(child));
    if (child instanceof HTMLElement && child.matches(".call[data-page]")) {
      if (!update || update.matches(".gone")) {
        if (!left.has(child)) left.set(child, Date.now());
        wanted.delete(idOf(child));
        continue;
      }
      left.delete(child);
    }
    if (update?.hasAttribute("data-live")) patch(child, update);
    else if (update?.outerHTML !== sent.get(child)) child.remove();
  }
  let previous = null;
  for (const [id, child] of wanted) {
    const kept = document.getElementById(id);
    if (kept) {
      previous = kept;
      continue;
    }
    remember(child);
    // A new call goes to the end, where it moves no other.
    if (child.matches(".call")) shown.append(child);
    else if (previous) previous.after(child);
    else shown.prepend(child);
    previous = child;
  }
}

/**
 * A call that has left the queue stays in its place, and says what became of it. If it went at once, the next
 * call would slide under the pointer.
 * @returns {Promise<void>}
 */
async function seeOff() {
  for (const [call, since] of left) {
    if (!call.matches(".gone")) {
      const fresh = (await getPage(call.dataset.page ?? ""))?.page.getElementById(call.id);
      const state = call.querySelector(".state");
      const fate = fresh?.querySelector(".state");
      if (state && fate) patch(state, fate);
      call.classList.toggle("gone", fresh?.matches(".gone"));
      call.classList.toggle("typed-in", holdsTyping(call));
    }
    const isStill = Date.now() - Math.max(since, lastStirred) > STILL_MS && !call.parentElement?.matches(":hover");
    if (isStill && !holdsTyping(call) && call.dataset.page !== location.pathname) {
      call.remove();
      left.delete(call);
    }
  }
}

/** @param {string} text */
function notify(text) {
  const notice = document.getElementById("notice");
  if (notice && notice.textContent !== text) notice.textContent = text;
}

/** @returns {Promise<void>} */
async function look() {
  try {
    const answer = await getPage(location.href, tag);
    if (answer) {
      tag = answer.tag;
      document.title = answer.page.title;
      // Signing in again, in another tab, changes it.
      document.body.dataset.token = answer.page.body.dataset.token;
      for (const shown of document.querySelectorAll("[data-live]:not([data-live] *)")) {
        const fresh = answer.page.getElementById(shown.id);
        if (fresh) patch(shown, fresh);
      }
    }
    await seeOff();
    notify("");
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) return location.reload();
    const cause = error instanceof Refusal ? error.message.replace(/\.$/, "") : "the console does not answer";
    notify(`This page is out of date: ${cause}. ${document.getElementById("notice")?.dataset.nextStep}`);
  }
}

/** @returns {Promise<void>} */
export function refresh() {
  looking = looking.then(look);
  return looking;
}

/** @returns {Promise<void>} */
export async function keepCurrent() {
  remember(document.body);
  for (const kind of ["pointerdown", "keydown", "scroll"]) document.addEventListener(kind, () => (lastStirred = Date.now()));
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    await refresh();
  }
}
