// Where the reader is: the view, the object, its tab, the search and the filter. All of it is in the address.

import { offerToken } from "./api.js";
import { redraw } from "./redraw.js";

const KEYS = ["view", "object", "tab", "search", "health"];
// Browsers limit how often a page may rewrite its address, and a held arrow key would exceed that.
const REWRITE_DELAY = 150;
export const place = {};
let rewriting = null;

// The address of this place with some changes. The characters of an ID stay readable.
export function href(changes = {}) {
  const wanted = { ...place, ...changes };
  const encode = (text) => encodeURIComponent(text).replace(/%2F|%3A/g, decodeURIComponent);
  return `#${KEYS.filter((key) => wanted[key]).map((key) => `${key}=${encode(wanted[key].toWellFormed())}`).join("&")}`;
}

export const hrefOf = (id, changes = {}) => href({ view: "", object: id, ...changes });

// Goes to a new place, from which Back returns.
export function go(address) {
  if (rewriting) rewrite();
  if (address !== href()) history.pushState(null, "", address);
  read();
}

// Changes the place without a step in the history, as typing and the arrow keys do.
export function adjust(changes) {
  Object.assign(place, changes);
  rewriting ??= setTimeout(rewrite, REWRITE_DELAY);
  redraw();
}

function rewrite() {
  clearTimeout(rewriting);
  rewriting = null;
  history.replaceState(null, "", href());
}

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of KEYS) place[key] = given.get(key) ?? "";
  if (given.has("token")) {
    offerToken(given.get("token"));
    rewrite();
  }
  redraw();
}

addEventListener("popstate", read);
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
});
export const start = read;
