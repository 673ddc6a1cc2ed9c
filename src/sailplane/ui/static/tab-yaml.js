// The object as YAML, with its keys coloured and the words of the search marked.

import { place } from "./address.js";
import { html } from "./dom.js";
import { copyButton, faint, heading, listingLine, marked } from "./parts.js";
import { wordsOf } from "./search.js";

export function yamlTab(each, { yaml }) {
  const words = wordsOf(place.search);
  const line = (text) => {
    const [, indent, key = "", rest] = text.match(/^([ -]*)([\w./-]+(?=:(?: |$)))?(.*)$/s);
    return listingLine(indent.length, "", indent, html("span", { class: "key" }, marked(key, words)), marked(rest, words));
  };
  const masks = each.type === "Secret" ? "A Secret's data is never sent to this page." : "Credentials are masked, and managedFields is left out.";
  return html("div", { class: "stack close" },
    heading(faint(masks), html("span", { class: "end" }, copyButton(yaml))),
    html("pre", { class: "listing" }, yaml.trimEnd().split("\n").map(line)));
}
