// The small pieces that several views are made of.

import { hrefOf, place } from "./address.js";
import { classes, html, svg } from "./dom.js";
import { ancestorsOf, labelled, object, rootOf } from "./model.js";
import { redraw } from "./redraw.js";
import { splitAt } from "./search.js";

const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const COPIED_FOR = 3000;
let copied = null;

export const number = (count) => count.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const faint = (...content) => html("span", { class: "faint" }, content);

export const note = (...content) => html("p", { class: "faint" }, content);

export const code = (...content) => html("code", {}, content);

export const stack = (...content) => html("div", { class: "stack" }, content);

export const closeStack = (...content) => html("div", { class: "stack close" }, content);

export const section = (title, ...content) => html("section", { "aria-label": title }, html("h3", {}, title), closeStack(content));

export const card = (tone, ...content) => html("div", { class: classes("card", tone && `toned ${tone}`) }, content);

export const heading = (...content) => html("div", { class: "heading" }, content);

// An icon without a label is only decoration.
export const icon = (name, label) =>
  svg("svg", { class: `icon ${name}`, ...(label ? { role: "img", "aria-label": label } : { "aria-hidden": true }) }, svg("use", { href: `#icon-${name}` }));

export const pill = (tone, text) => html("span", { class: `pill ${tone}` }, icon(tone), text);

export const marked = (text, words) => splitAt(text, words).map((part, at) => (at % 2 ? html("mark", {}, part) : part));

export const pairs = (entries) =>
  html("dl", {}, entries.filter(([, value]) => value).map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));

// Rows with a short lead, such as a time, beside their content.
export const entries = (rows, style) =>
  html("ol", { class: classes("entries", style) }, rows.map(([lead, ...content]) => html("li", {}, html("div", {}, lead), stack(content))));

// A line of YAML or of a plan. If it wraps, it goes on below its own indentation.
export const listingLine = (indent, tone, ...content) => html("span", { class: classes("listed", tone), style: `--indent: ${indent + 2}ch` }, content, "\n");

export function table(headings, rows, style) {
  const line = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html("table", { class: style }, html("thead", {}, line("th", headings)), html("tbody", {}, rows.map((row) => line("td", row))));
}

// The first items of a list that may be long, and a line that counts the rest.
export function some(items, most, show, advice = "") {
  return [show(items.slice(0, most)), items.length > most && note(`And ${number(items.length - most)} more. ${advice}`)];
}

export function time(timestamp) {
  if (!timestamp) return "";
  const seconds = (Date.now() - Date.parse(timestamp)) / 1000, [unit, size] = UNITS.find((each) => seconds >= each[1]) ?? [];
  const text = unit ? relative.format(-Math.floor(seconds / size), unit) : "just now";
  return html("time", { class: "faint", datetime: timestamp, title: new Date(timestamp).toLocaleString() }, text);
}

export function value(given, style) {
  if (given === null || given === undefined) return faint("not set");
  return html("code", { class: style }, typeof given === "string" && given ? given : JSON.stringify(given));
}

// A resource's name in its Composition is unique only in its tree. Elsewhere it follows the name of that tree.
export function nameOf(each, beside = place.object) {
  const root = object(rootOf(each.id));
  return each.role && root.id !== each.id && root.id !== rootOf(beside) ? `${root.title} › ${each.title}` : each.title;
}

export function objectLink(each, changes) {
  const root = object(rootOf(each.id)), namespace = root.id !== rootOf(place.object) && root.namespace;
  return html("a", { class: "object", href: hrefOf(each.id, changes), title: each.label },
    icon(each.level, each.state), nameOf(each), " ", faint(each.kind, namespace && ` in ${namespace}`));
}

export const trail = (id) =>
  ancestorsOf(id).map(object).map((each) => [html("a", { href: hrefOf(each.id), title: each.label }, `${each.kind} ${each.title}`), " › "]);

// A controller's message with its line breaks. The objects that it names become links, and `this` becomes code.
export function message(text) {
  const named = (label) => {
    const each = labelled(label);
    return each ? html("a", { href: hrefOf(each.id), title: label }, `${each.kind} ${nameOf(each)}`) : label;
  };
  const prose = (part) => part.split(/\b([A-Z][A-Za-z0-9]* [a-z0-9](?:[a-z0-9./-]*[a-z0-9])?)/).map((piece, at) => (at % 2 ? named(piece) : piece));
  return html("p", { class: "text" }, text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? code(part) : prose(part))));
}

export const copyButton = (text) =>
  html("button", { "data-copy": text, "aria-live": "polite" }, copied?.text === text ? copied.outcome : "Copy");

// Each word is a box of its own, so that a line does not break at a hyphen.
export const command = (text) =>
  html("div", { class: "command" }, code(text.split(" ").map((word, at) => [at > 0 && " ", html("span", {}, word)])), copyButton(text));

addEventListener("click", async ({ target }) => {
  const text = target.closest("[data-copy]")?.dataset.copy;
  if (text === undefined) return;
  const outcome = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not allowed");
  const latest = (copied = { text, outcome });
  redraw();
  setTimeout(() => {
    if (copied === latest) copied = null;
    redraw();
  }, COPIED_FOR);
});
