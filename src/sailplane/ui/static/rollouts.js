// A line above the list for each rollout that is not over. It opens to show the message and the plan.

import { byId, html } from "./dom.js";
import { ask } from "./model.js";

const INTERVAL = 5000, OVER = ["Complete", "Superseded"];
const opened = new Set();

function entry({ composition, revision, rollout }) {
  const health = rollout.phase === "Halted" ? "failing" : "waiting", message = rollout.message ?? "";
  const ontoggle = ({ target }) => (target.open ? opened.add(revision) : opened.delete(revision));
  const plan = rollout.plan ? [html("p", { class: "faint" }, `The plan, made at ${rollout.plan.time}:`), html("pre", {}, rollout.plan.details)] : [];
  const rest = message.split("\n").slice(1).map((line) => html("p", {}, line));
  return html("details", { class: health, open: opened.has(revision) ? "" : undefined, ontoggle },
    html("summary", {}, html("span", { class: "mark" }, rollout.phase),
      ` Revision ${rollout.revision} of ${composition}, on ${rollout.progress ?? "no"} XRs. ${message.split("\n")[0]}`),
    html("p", { class: "faint" }, `${revision}, in the waves ${(rollout.waves ?? []).join(", ")}`), rest, plan);
}

for (let last = ""; ; ) {
  // The list reports a server that does not answer, so an error here only keeps what is shown.
  const answer = await ask("rollouts", {}).catch(() => null), text = JSON.stringify(answer);
  if (answer && text !== last) {
    last = text;
    byId("rollouts").replaceChildren(...answer.rollouts.filter((each) => !OVER.includes(each.rollout.phase)).map(entry));
  }
  await new Promise((resolve) => setTimeout(resolve, INTERVAL));
}
