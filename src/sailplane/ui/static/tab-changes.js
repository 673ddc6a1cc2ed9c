// The tabs about an object's past: who changed it or its resource, and its events.

import { html } from "./dom.js";
import { code, counted, entries, faint, icon, message, note, number, some, time, value } from "./parts.js";

const MOST_FIELDS = 12, MOST_EVENTS = 100;
// The events that tell of a change in the cloud. If the cloud has reported who caused one, its message says so.
const IN_THE_CLOUD = {
  CreatedExternalResource: "created the resource",
  UpdatedExternalResource: "updated the resource",
  DeletedExternalResource: "deleted the resource",
  AdoptedExternalResource: "adopted the resource",
  ExternalResourceVanished: "found that the resource had gone",
};

const who = ({ author, manager }, action) => html("p", {}, html("b", { title: manager && `Field manager ${manager}` }, author || "Someone"), ` ${action}`);

function edit(each) {
  const line = ({ path, before, after }) => html("p", {}, code(path), faint(": "), value(before, "before"), faint(" → "), value(after, "after"));
  const rest = each.count - each.fields.length;
  return [each.time, who(each, `changed ${counted(each.count, "field")}`), each.fields.map(line), rest > 0 && note(`And ${number(rest)} more.`)];
}

function write(each) {
  const fields = some(each.fields, MOST_FIELDS, (first) => first.map((path) => html("p", { class: "faint" }, code(path))));
  return [each.time, who(each, `wrote to it, and owns ${counted(each.fields.length, "field")}`), fields];
}

export function changesTab(_, { edits, writes, events }) {
  const inCloud = (events ?? []).filter(({ reason }) => Object.hasOwn(IN_THE_CLOUD, reason))
    .map((each) => [each.time, who({ author: "Its provider" }, IN_THE_CLOUD[each.reason]), message(each.message ?? "")]);
  // An edit that was seen says more than its manager's record of the same write.
  const unseen = writes.filter((each) => !edits.some(({ manager }) => manager === each.manager));
  const rows = [...inCloud, ...edits.map(edit), ...unseen.map(write)].sort(([a], [b]) => Date.parse(b) - Date.parse(a));
  return [
    rows.length ? entries(rows.map(([when, ...content]) => [time(when), content])) : note("No change is on record."),
    note("Kubernetes records the tool that wrote a field, not the person. Old and new values are known only for recent edits that this page has seen."),
  ];
}

export function eventsTab(_, { events }) {
  if (!events) return note("You may not read its events.");
  if (!events.length) return note("It has no recent events. Kubernetes usually keeps them for an hour.");
  const show = (each) => [
    time(each.time),
    html("p", {}, each.type === "Warning" && icon("warning", "Warning"), html("b", {}, each.reason), each.count > 1 && faint(` ${each.count} times`)),
    message(each.message ?? ""),
  ];
  return some(events, MOST_EVENTS, (first) => entries(first.map(show)));
}
