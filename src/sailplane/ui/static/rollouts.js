// The rollouts of Compositions' revisions, with their waves, their plans and the commands that move them on.

import { html } from "./dom.js";
import { card, command, counted, faint, heading, listingLine, message, note, number, pill, stack, time } from "./parts.js";
import { Remote } from "./remote.js";

const OVER = ["Complete", "Superseded", "Undone"];
const TONES = { Complete: "ready", Halted: "failing", AwaitingApproval: "held", Superseded: "paused", Undone: "paused" };
// A plan's lines begin with the sign of their action.
const SIGNS = { "+": "ready", "-": "failing", "!": "failing", "~": "waiting", "#": "plain" };
const remote = new Remote("rollouts");
let round = 0;

export const expireRollouts = () => round++;

const answer = () => remote.get("", round);

export const openRollouts = () => (answer().value?.rollouts ?? []).filter(({ report }) => !OVER.includes(report.rollout.phase));

// A redraw leaves a <details> open or closed unless its ID changes, and a plan must open once it awaits approval.
function planOf({ plan, phase }, revision) {
  const line = (text) => listingLine(text.length - text.trimStart().length, SIGNS[text.trimStart()[0]], text);
  return html("details", { id: `plan-${revision}-${phase === "AwaitingApproval"}`, open: phase === "AwaitingApproval" ? "" : undefined },
    html("summary", {}, html("b", {}, "The plan"), faint(", made "), time(plan.time), !plan.complete && faint(", is incomplete")),
    html("pre", { class: "listing" }, plan.details.trimEnd().split("\n").map(line)));
}

export function rolloutCard({ report: { composition, revision, rollout }, commands }) {
  const { phase, waves, wave, updated, total } = rollout, tone = TONES[phase] ?? "waiting", isOpen = !OVER.includes(phase);
  const steps = waves.map((each, at) => html("li", { "aria-current": at + 1 === wave ? "step" : undefined }, each));
  return html("section", { class: tone, "aria-label": `Revision ${rollout.revision} of ${composition}` }, card("",
    heading(
      html("h3", {}, composition), html("span", { class: "faint", title: revision }, `revision ${rollout.revision}`),
      pill(tone, phase.replace(/(?<=.)[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)), html("span", { class: "end" }, time(rollout.since))),
    rollout.message && message(rollout.message),
    isOpen && total > 0 && [
      html("progress", { value: updated, max: total, "aria-label": "XRs that have the revision" }),
      heading(steps.length > 0 && [faint("Waves"), html("ol", { class: "waves" }, steps)], html("span", { class: "end faint" }, `${number(updated)} of ${counted(total, "XR")}`)),
    ],
    rollout.plan && planOf(rollout, revision),
    Object.entries(commands).map(([purpose, line]) => [note(`${purpose}:`), command(line)])));
}

export function rolloutsView() {
  const { value, error } = answer(), open = openRollouts(), over = value?.rollouts.filter((each) => !open.includes(each)) ?? [];
  const none = value?.forbidden
    ? "You may not read CompositionRevisions, which hold the rollouts."
    : "No Composition has rollouts, so each edit reaches all of its XRs at once. The annotation `sailplane.dev/rollout-waves` asks for them.";
  return stack(
    html("div", {}, html("h2", {}, "Rollouts"), note("A new revision of a Composition reaches its XRs in waves, and halts if they fail.")),
    error && card("failing", message(error)),
    value?.rollouts.length === 0 && card("", message(none)),
    [...open, ...over].map(rolloutCard));
}
