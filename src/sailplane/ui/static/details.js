// The tabs about the selected object.

import { byId, html } from "./dom.js";
import { ask, object } from "./model.js";

const show = (value) => (value === null ? "(unset)" : JSON.stringify(value));

function table(headings, rows, otherwise) {
  if (!rows.length) return html("p", { class: "faint" }, otherwise);
  const line = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, String(cell ?? ""))));
  return html("table", {}, line("th", headings), rows.map((row) => line("td", row)));
}

const TABS = {
  async Conditions(id) {
    const { causes, conditions } = await ask("object", { id });
    const boxes = causes.slice(0, 5).map(({ path, cause, cure }) =>
      html("div", { class: `cause ${object(id).health}` },
        html("p", { class: "faint" }, path.join(" › ")), html("p", {}, cause), html("p", {}, html("b", {}, "Cure: "), cure)));
    const rows = conditions.map((each) => [each.type, each.status, each.reason, each.lastTransitionTime, each.message]);
    return [...boxes, table(["Type", "Status", "Reason", "Since", "Message"], rows, "It has no conditions.")];
  },
  async Events(id) {
    const rows = (await ask("object", { id })).events.map((each) => [each.lastTimestamp, each.type, each.reason, each.message]);
    return [table(["Time", "Type", "Reason", "Message"], rows, "It has no recent events.")];
  },
  async Drift(id) {
    const { changes, unknown, driftUnchecked } = await ask("drift", { id });
    const rows = changes.flatMap((change) =>
      [...change.drift, ...change.fields].map((each) => [`${change.kind} ${change.name}`, each.path, show(each.before), show(each.after)]));
    const gaps = [...unknown, ...driftUnchecked].map((each) => `${each.subject} is not checked: ${each.reason}`);
    gaps.push(...changes.flatMap((change) => change.notes));
    const otherwise = gaps.length ? "Nothing else differs." : "The cloud is as the objects want it.";
    return [...gaps.map((gap) => html("p", {}, gap)), table(["Object", "Field", "Now", "Wanted"], rows, otherwise)];
  },
  async YAML(id) {
    return [html("pre", {}, (await ask("object", { id })).yaml)];
  },
};
const NAMES = Object.keys(TABS);
let tab = NAMES[0], shown = null, latest = 0;

export async function details(id, { isRefresh = false } = {}) {
  // Reading the cloud takes seconds, so the Drift tab does not refresh by itself.
  if (isRefresh && tab === "Drift") return;
  const request = ++latest, { kind, label } = object((shown = id));
  byId("title").textContent = `${kind} ${label}`;
  if (!isRefresh) byId("panel").replaceChildren(html("p", { class: "faint" }, tab === "Drift" ? "Reading the cloud…" : "Reading…"));
  const content = await TABS[tab](id).catch((error) => [html("p", {}, error.message)]);
  if (request === latest) byId("panel").replaceChildren(...content);
}

function open(name) {
  tab = name;
  for (const button of byId("tabs").children) {
    button.setAttribute("aria-selected", button.textContent === name);
    button.tabIndex = button.textContent === name ? 0 : -1;
  }
  byId("panel").setAttribute("aria-label", name);
  if (shown) details(shown);
}

byId("tabs").append(...NAMES.map((name) => html("button", { role: "tab", onclick: () => open(name) }, name)));
byId("tabs").addEventListener("keydown", ({ key }) => {
  const step = { ArrowRight: 1, ArrowLeft: NAMES.length - 1 }[key];
  if (!step) return;
  const next = (NAMES.indexOf(tab) + step) % NAMES.length;
  open(NAMES[next]);
  byId("tabs").children[next].focus();
});
open(tab);
