// What the page shows while nothing is selected: the figures, what needs a look, and what is installed.

import { href, hrefOf } from "./address.js";
import { approvalCount } from "./approvals.js";
import { classes, html } from "./dom.js";
import { byText, cached, model } from "./model.js";
import { card, command, counted, faint, heading, icon, message, note, number, objectLink, section, some, stack, table } from "./parts.js";

const MOST = 8, MOST_ALIKE = 5, MOST_ROWS = 30, LONGEST_MESSAGE = 320;
const LEVELS = ["ready", "waiting", "failing", "paused", "unreadable"];

const withDescendants = (each) => [each, ...each.below.flatMap(withDescendants)];
const everything = () => model.roots.flatMap(withDescendants).filter((each) => each.level !== "absent");

// The objects at which a failure or a wait begins. Those above them only repeat it.
const origins = cached(() => {
  const begins = (each, level) => each.level === level && !each.below.some((child) => child.level === level);
  const all = everything();
  return Object.fromEntries(["failing", "waiting"].map((level) => [level, all.filter((each) => begins(each, level))]));
});

const kinds = cached(() => [...Map.groupBy(everything(), (each) => each.type)]
  .map(([type, all]) => ({ type, kind: all[0].kind, total: all.length, levels: Map.groupBy(all, (each) => each.level) }))
  .sort((a, b) => b.total - a.total || byText(a.type, b.type)));

const shortened = (text) => (text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}…` : text);

function figures() {
  const figure = (tone, count, text, changes) =>
    html("a", { class: classes("card", !count && "none"), href: href(changes) }, html("b", {}, number(count)), html("span", {}, icon(tone), text));
  return html("div", { class: "figures" },
    ["ready", "waiting", "failing"].map((level) => figure(level, model.counts[level], level, { health: level })),
    figure("held", approvalCount(), "to approve", { view: "approvals", health: "" }));
}

// Objects with the same message share a card, and the largest groups come first.
function originSection(title, objects) {
  const show = ([text, alike]) => card(alike[0].level,
    heading(alike.slice(0, MOST_ALIKE).map((each) => objectLink(each)), alike.length > MOST_ALIKE && faint(`and ${number(alike.length - MOST_ALIKE)} more`)),
    message(shortened(text)));
  const groups = [...Map.groupBy(objects, (each) => each.message || each.state)].sort(([, a], [, b]) => b.length - a.length);
  return groups.length > 0 && section(title, some(groups, MOST, (first) => first.map(show), "The filters above the list show them."));
}

function kindSection() {
  const show = ({ type, kind, levels }) => [
    html("a", { href: href({ search: type, health: "" }), title: type }, kind),
    heading(LEVELS.filter((level) => levels.has(level)).map((level) => html("span", { class: "object" }, icon(level, level), number(levels.get(level).length)))),
  ];
  return model.total > 0 && section("Kinds", some(kinds(), MOST_ROWS, (first) => table(["Kind", "Objects"], first.map(show))));
}

function definitionSection() {
  const show = (each) => [
    [html("a", { class: "object", href: hrefOf(each.id) }, icon(each.level, each.state), each.name), each.level !== "ready" && message(shortened(each.message || each.state))],
    faint(each.kind.replace("CompositeResourceDefinition", "XRD")),
  ];
  const worstFirst = model.definitions.toSorted((a, b) => (a.level === "ready") - (b.level === "ready"));
  return worstFirst.length > 0 && section("Packages and APIs", some(worstFirst, MOST_ROWS, (first) => table(["Name", "Kind"], first.map(show))));
}

function firstSteps() {
  const { namespace, apply } = model.cluster, hasApi = model.definitions.some((each) => each.kind === "CompositeResourceDefinition");
  const next = hasApi || namespace
    ? "Apply a claim, a composite resource or a managed resource."
    : "Apply a Provider and its ProviderConfig, and then a managed resource. For an API of your own, add an XRD and a Composition.";
  return card("",
    html("h3", {}, namespace ? `There are no resources in ${namespace} yet` : "There are no resources yet"),
    html("p", {}, `${next} What you apply appears here as it is created.`),
    command(apply),
    !hasApi && !namespace && message("On an emulated cloud, try the folder `examples/network` of Sailplane's repository."));
}

// A user who may list only one namespace gets nothing from a list of all, though the cluster is not empty.
const askForNamespace = () => card("",
  html("h3", {}, "You may not list the resources of all namespaces"),
  html("p", {}, "To see those of your own namespace, start the page with its name."),
  command(model.cluster.narrow));

function forbiddenKinds() {
  const { forbidden } = model;
  return forbidden.length > 0 && html("details", { class: "faint" },
    html("summary", {}, `You may not list ${counted(forbidden.length, "kind")}, so there may be more objects.`), forbidden.join(", "));
}

export function homeView() {
  if (model.loading && !model.total) return note("Loading…");
  const { failing, waiting } = origins();
  return stack(
    html("h2", {}, "Overview"),
    model.total ? figures() : model.forbidden.length && !model.cluster.namespace ? askForNamespace() : firstSteps(),
    originSection("Failing", failing),
    originSection("Waiting", waiting),
    html("div", { class: "beside" }, kindSection(), definitionSection()),
    forbiddenKinds());
}
