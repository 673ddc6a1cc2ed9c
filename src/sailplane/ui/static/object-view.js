// The selected object: its heading, and the tab that is open.

import { go, href, place } from "./address.js";
import { byId, html } from "./dom.js";
import { model, object, parentOf } from "./model.js";
import { card, faint, heading, message, note, objectLink, pairs, pill, stack, time, trail } from "./parts.js";
import { Remote } from "./remote.js";
import { changesTab, eventsTab } from "./tab-changes.js";
import { driftTab } from "./tab-drift.js";
import { summaryTab } from "./tab-summary.js";
import { yamlTab } from "./tab-yaml.js";

const whenRead = (tab) => (each, details) => (details ? tab(each, details) : note("Reading…"));
const TABS = {
  "": ["Summary", summaryTab],
  changes: ["Changes", whenRead(changesTab)],
  events: ["Events", whenRead(eventsTab)],
  drift: ["Drift", driftTab],
  yaml: ["YAML", whenRead(yamlTab)],
};
const remote = new Remote("object");

function tabList(open) {
  return html("div", { role: "tablist", "aria-label": "Details" }, Object.entries(TABS).map(([key, [name]]) =>
    html("a", { id: `tab-${name}`, role: "tab", href: href({ tab: key }), tabindex: key === open ? 0 : -1, "aria-selected": key === open, "aria-controls": "panel" }, name)));
}

function absenceCard(each, absence) {
  const parent = parentOf(each.id);
  return card(absence.cause ? "failing" : "plain",
    heading(html("h4", {}, absence.state), time(absence.time)),
    message(absence.message),
    absence.cause && pairs([["Cause", message(absence.cause)]]),
    html("p", {}, parent ? objectLink(object(parent)) : html("a", { href: "#" }, "Go to the overview")));
}

export function objectView() {
  const each = object(place.object), open = Object.hasOwn(TABS, place.tab) ? place.tab : "";
  if (model.loading && !model.objects.has(each.id)) return note("Loading…");
  // A cause may lie in any other tree, so every change to the model is a reason to read the details again.
  const { value, error } = remote.get(each.id, model.revision), absence = value?.absence;
  const isMissing = absence || each.level === "absent";
  return [
    html("nav", { class: "trail", "aria-label": "Above this object" }, trail(each.id), each.kind, each.namespace && ` in ${each.namespace}`),
    heading(
      html("h2", {}, each.title || each.id),
      pill(each.level, absence?.state ?? each.state),
      each.held && pill("held", "Held"),
      each.cloud && each.cloud !== each.title && html("code", { class: "end" }, faint(each.cloud))),
    tabList(open),
    html("div", { id: "panel", role: "tabpanel", tabindex: 0, "aria-labelledby": `tab-${TABS[open][0]}` },
      stack(error && !model.problem && card("failing", message(error)), absence && absenceCard(each, absence), !isMissing && !(error && !value) && TABS[open][1](each, value))),
  ];
}

byId("main").addEventListener("keydown", (event) => {
  if (event.target.role !== "tab" || event.altKey || event.metaKey) return;
  const tabs = [...event.target.parentElement.children], at = tabs.indexOf(event.target);
  const next = { ArrowRight: (at + 1) % tabs.length, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  tabs.at(next).focus();
  go(tabs.at(next).getAttribute("href"));
});
