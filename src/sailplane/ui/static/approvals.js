// What is held or waits for an approval, with the command that gives it. The page itself changes nothing.

import { html } from "./dom.js";
import { ancestorsOf, cached, model } from "./model.js";
import { card, closeStack, command, heading, message, note, objectLink, pill, section, some, stack } from "./parts.js";
import { openRollouts, rolloutCard } from "./rollouts.js";

const MOST = 100;
// The command takes the place of this sentence.
const HOW_TO_APPROVE = / To approve it, set the annotation \S+(?: on [^.]*(?:\.\S[^.]*)*)?\.$/;

// An XR and its claim ask for the same approval, and either may take it. It is listed once, for the topmost.
const approvals = cached(() => {
  const asks = (id, { annotation, value }) => model.objects.get(id).approvals.some((other) => other.annotation === annotation && other.value === value);
  return [...model.objects.values()].flatMap((on) =>
    on.approvals.filter((approval) => !ancestorsOf(on.id).some((id) => asks(id, approval))).map((approval) => ({ ...approval, on })));
});

// Resources that stay for another reason than a missing approval, such as their protection.
const heldOtherwise = cached(() => {
  const asked = new Set(approvals().map(({ value }) => value));
  return [...model.objects.values()].filter((each) => each.held && !asked.has(each.held));
});

const waitingRollouts = () => openRollouts().filter(({ report }) => report.rollout.phase === "AwaitingApproval");

export const approvalCount = () => approvals().length + waitingRollouts().length;

// The approvals of the object and of those beneath it, and any above it that is about it.
export function approvalsAround(each) {
  const above = ancestorsOf(each.id), isRepeated = (value) => each.approvals.some((own) => own.value === value);
  return approvals().filter(({ on, value }) =>
    on === each || ancestorsOf(on.id).includes(each.id) || (above.includes(on.id) && (each.held === value || isRepeated(value))));
}

export const approvalCard = ({ on, title, message: text, command: line }) =>
  card("held", heading(pill("held", `${title} waits for approval`), objectLink(on, { tab: "" })),
    message(text.replace(HOW_TO_APPROVE, "")), command(line));

export const shellHint = () => model.cluster.shell && html("div", { class: "trail" }, message(`If you have no kubectl, \`${model.cluster.shell}\` gives your shell one.`));

export function approvalsView() {
  const rollouts = waitingRollouts(), held = heldOtherwise();
  const heldLine = (each) => html("p", {}, objectLink(each, { tab: "" }));
  return stack(
    html("div", {}, html("h2", {}, "Approvals"), note("Changes that could lose data or reach many objects wait until someone approves them.")),
    !approvalCount() && card("", "Nothing waits for approval."),
    approvals().length > 0 && closeStack(some(approvals(), MOST, (first) => first.map(approvalCard)), shellHint()),
    rollouts.length > 0 && section("Rollouts", rollouts.map(rolloutCard)),
    held.length > 0 && section("Also held", note("Their pipelines no longer return these. The XR of each says what keeps it."), some(held, MOST, (first) => first.map(heldLine))));
}
