// The Drift tab. Reading the cloud takes seconds, so it happens when the tab opens and when the reader asks.

import { hrefOf } from "./address.js";
import { byId, html } from "./dom.js";
import { object } from "./model.js";
import { card, code, counted, faint, heading, icon, message, nameOf, section, some, table, time, value } from "./parts.js";
import { redraw } from "./redraw.js";
import { Remote } from "./remote.js";

const MOST = 50;
const STATES = {
  differs: "differs in the cloud",
  missing: "has gone from the cloud",
  notCreated: "is not created yet",
  notOwned: "leads to a resource that it does not own",
};
const CAUSES = { outside: "Changed outside", edit: "An edit, not applied yet" };
const ACTIONS = { create: "would be created", delete: "would be deleted", hold: "is held", move: "would be renamed" };
const remote = new Remote("drift");
let round = 0;

// The next time that the tab is drawn, it reads the cloud again.
export const expireDrift = () => round++;

const repairOf = ({ expected, message: text }) => message(expected ? text : `This will not be repaired. ${text}`);

// An object's own state is left out, since its controller has not seen the difference yet.
function subject(id, verdict) {
  const each = object(id);
  return html("p", {}, `${each.kind} `, html("a", { href: hrefOf(id, { tab: "" }), title: each.label }, nameOf(each)), " ", html("b", {}, verdict));
}

function findingCard({ id, finding: { state, externalName, fields, repair } }) {
  const repairs = new Map([repair, ...fields.map((each) => each.repair)].filter(Boolean).map((each) => [each.message, each]));
  const isIgnored = !repair && fields.every((each) => each.repair.reason === "ignored");
  const row = ({ path, actual, wanted, cause }) => [[code(path.replace("spec.forProvider.", "")), CAUSES[cause] && html("div", {}, faint(CAUSES[cause]))], value(actual, "before"), value(wanted, "after")];
  return card(isIgnored ? "plain" : { differs: "waiting", notCreated: "waiting" }[state] ?? "failing",
    subject(id, isIgnored ? "differs only in ignored fields" : STATES[state]),
    state === "missing" && externalName && html("p", {}, "The cloud has no ", code(externalName), "."),
    fields.length > 0 && some(fields, MOST, (first) => table(["Field", "In the cloud", "Wanted"], first.map(row), "even")),
    [...repairs.values()].map(repairOf));
}

function changeCard({ id, change: { action, fields, notes } }) {
  const row = ({ path, before, after }) => [code(path), value(before, "before"), value(after, "after")];
  return card("waiting",
    subject(id, ACTIONS[action] ?? "differs from what is composed"),
    // Notes on fields would be about the cloud, which this comparison has not read.
    fields.length ? some(fields, MOST, (first) => table(["Field", "Now", "Wanted"], first.map(row), "even")) : notes.map(message));
}

// It says that all is well only of what was compared.
function verdict({ checked, composed, cloud, objects, unchecked }) {
  if (cloud.length || objects.length) return [icon("warning"), html("b", {}, `${counted(new Set([...cloud, ...objects].map(({ id }) => id)).size, "resource")} with a difference`)];
  if (unchecked.length) return [icon("absent"), html("b", {}, "Not everything was checked"), checked > 0 && faint(`No drift in ${counted(checked, "managed resource")}`)];
  if (!checked && !composed) return [icon("absent"), html("b", {}, "It has nothing to compare with")];
  return [icon("ready"), html("b", {}, "No drift"), faint(checked ? `The cloud matches ${counted(checked, "managed resource")}` : "The objects match their Composition")];
}

export function driftTab(each) {
  const { value: found, error, isStale, time: readAt } = remote.get(each.id, round);
  if (isStale || !(found || error)) return html("p", { class: "faint", role: "status" }, "Reading the cloud…");
  const again = html("span", { class: "end" }, faint("Read "), time(readAt), " ", html("button", { "data-again": "" }, "Check again"));
  if (error) return [heading(icon("absent"), html("b", {}, "It was not checked"), again), card("failing", message(error))];
  const listed = (title, items, show) => items.length > 0 && section(title, some(items, MOST, (first) => first.map(show)));
  return [
    heading(verdict(found), again),
    listed("In the cloud", found.cloud, findingCard),
    listed("Against the Composition", found.objects, changeCard),
    listed("Not checked", found.unchecked, ({ subject: label, reason }) => card("plain", message(`${label}: ${reason}`))),
  ];
}

byId("main").addEventListener("click", ({ target }) => {
  if (!target.closest("[data-again]")) return;
  expireDrift();
  byId("panel").focus();
  redraw();
});
