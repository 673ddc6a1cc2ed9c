// The first tab: the graph, what is wrong or waits, and the object's references, facts and conditions.

import { href, place } from "./address.js";
import { approvalCard, approvalsAround, shellHint } from "./approvals.js";
import { html } from "./dom.js";
import { graph } from "./graph.js";
import { byText, labelled } from "./model.js";
import { card, closeStack, code, entries, faint, heading, icon, marked, message, note, number, objectLink, pairs, section, some, stack, time, value } from "./parts.js";
import { referencesOf, referrersOf } from "./references.js";
import { openRollouts } from "./rollouts.js";
import { excerpt, matches, placesOf, wordsOf } from "./search.js";

const MOST_CAUSES = 4, MOST_LINKS = 20, MOST_MATCHES = 3, MOST_PARAMETERS = 10;
// These conditions are bad news when they are true.
const ALARMS = { Held: "held", Vanished: "held", Unfinished: "held", Failed: "failing", Stalled: "failing", ReplicaFailure: "failing" };

// Objects with the same cause share a card, and errors come before waits.
function causeCards(chosen, { causes, moreCauses }) {
  const alike = Map.groupBy(causes, ({ cause, cure }) => `${cause}\n${cure}`);
  const groups = [...alike.values()].map((group) => {
    const labels = group.map(({ path }) => path.at(-1)), objects = labels.map((label) => (label === chosen.label ? chosen : labelled(label)));
    return { ...group[0], labels, objects, level: (objects[0] ?? chosen).level };
  }).sort((a, b) => (b.level === "failing") - (a.level === "failing"));
  const show = ({ cause, cure, labels, objects, level }) => card(level,
    objects.some((each) => each !== chosen) && heading(objects.map((each, at) => (each ? objectLink(each) : html("span", {}, labels[at])))),
    pairs([["Cause", message(cause)], ["Cure", message(cure)]]));
  const rest = groups.slice(MOST_CAUSES).reduce((sum, group) => sum + group.labels.length, moreCauses);
  return [groups.slice(0, MOST_CAUSES).map(show), rest > 0 && note(`And ${number(rest)} more. The filters above the list show them.`)];
}

// If the object that fails is not readable, its XR's conditions are all that tells of it.
const failsItself = (each) => each.level === "failing" && (each.health.level === "failing" || !each.below.some((child) => child.level === "failing"));
const failuresUnder = (each) => [...(failsItself(each) ? [each] : []), ...each.below.flatMap(failuresUnder)];

function notices(each, details) {
  const approvals = approvalsAround(each), isAsked = (line) => approvals.some((approval) => approval.message === line);
  const warnings = each.warnings.flatMap((text) => text.split("\n")).filter((line) => !isAsked(line));
  const causes = details?.causes.filter(({ cause }) => !approvals.some((approval) => approval.message.includes(cause)));
  // `why` looks only at readiness, and a Job that has failed has none.
  const unexplained = details && !details.causes.length ? failuresUnder(each).slice(0, MOST_CAUSES) : [];
  const rollout = openRollouts().find(({ report }) => report.composition === details?.facts.Composition);
  return [
    approvals.slice(0, MOST_CAUSES).map(approvalCard),
    approvals.length > 0 && shellHint(),
    details && causeCards(each, { ...details, causes }),
    unexplained.map((failed) => card("failing", failed !== each && heading(objectLink(failed)), message(failed.health.failureBeneath || failed.message || failed.state))),
    warnings.length > 0 && card("held", message(warnings.join("\n"))),
    each.type === "Secret" && card("plain", "This is a Secret. Its data is never sent to this page."),
    rollout && card("plain", html("p", {}, `Its Composition has a new revision, ${rollout.report.rollout.revision}. `,
      html("a", { href: href({ view: "rollouts", object: "", tab: "" }) }, "See the rollout"))),
  ].flat(Infinity).filter(Boolean);
}

function matchSection(each) {
  const words = wordsOf(place.search), places = words.length && matches(each, words) ? placesOf(each, words) : [];
  const show = ([field, text]) => [field, html("span", { class: "text" }, marked(excerpt(text, words, 80), words))];
  return places.length > 0 && section("Matches of the search", pairs(places.slice(0, MOST_MATCHES).map(show)));
}

function howChosen({ selector, name }) {
  if (!selector) return null;
  const labels = Object.entries(selector.matchLabels ?? {}).map((pair) => pair.join("=")).join(", ");
  const terms = [labels && ` by ${labels}`, selector.matchControllerRef ? " within the XR" : ""].join("");
  return html("div", { class: "trail" }, name ? `Selected${terms}` : `Selects${terms}, and has not chosen yet`);
}

function referenceSections(each) {
  const outgoing = referencesOf(each), incoming = referrersOf(each).sort((a, b) => byText(a.from.title, b.from.title));
  const target = (found) => html("div", {}, objectLink(found), found.level === "absent" && faint(" is not here"));
  const to = ({ link, targets }) => [code(link.field), [targets.slice(0, MOST_MATCHES).map(target), !targets.length && `No ${link.kind.split(".")[0]} matches`, howChosen(link)]];
  const from = ({ from, link }) => [code(link.field), objectLink(from)];
  return [
    outgoing.length > 0 && section("Refers to", some(outgoing, MOST_LINKS, (first) => pairs(first.map(to)))),
    incoming.length > 0 && section("Referred to by", some(incoming, MOST_LINKS, (first) => pairs(first.map(from)))),
  ];
}

function factSection(each, details) {
  const labels = Object.entries(each.labels).map((pair) => html("div", {}, code(pair.join("="))));
  return section("Details", pairs([
    ["Object name", code(each.name)],
    ["External name", each.cloud && code(each.cloud)],
    ...Object.entries(details?.facts ?? {}),
    ["Created", time(details?.created)],
    ["Labels", labels.length > 0 && labels],
  ]));
}

function parameterSection({ parameters }) {
  const given = Object.entries(parameters), show = (first) => pairs(first.map(([name, each]) => [name, value(each)]));
  return given.length > 0 && section("Parameters", some(given, MOST_PARAMETERS, show, "The YAML has them all."));
}

function conditionSection(each, { conditions }) {
  const tone = ({ type, status }) => {
    if (Object.hasOwn(ALARMS, type)) return status === "True" ? ALARMS[type] : "ready";
    return status === "True" ? "ready" : type === "Synced" && each.level !== "ready" ? each.level : "waiting";
  };
  const show = (condition) => [
    [icon(tone(condition)), condition.type],
    heading(html("span", {}, faint(`${condition.status} · `), condition.reason), html("span", { class: "end" }, time(condition.lastTransitionTime))),
    condition.message && message(String(condition.message)),
  ];
  return conditions.length > 0 && section("Conditions", entries(conditions.map(show), "wide"));
}

export function summaryTab(each, details) {
  const said = notices(each, details), left = [...referenceSections(each), details && parameterSection(details)].filter(Boolean);
  return [
    graph(each),
    matchSection(each),
    said.length > 0 && closeStack(said),
    html("div", { class: "beside" }, left.length > 0 && stack(left), factSection(each, details)),
    details && conditionSection(each, details),
  ];
}
