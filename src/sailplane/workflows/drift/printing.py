"""Prints a drift report in the style of a plan. Text from users or clouds is never interpreted."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from sailplane.formats.text import printable, some_of
from sailplane.workflows.drift.results import Difference, Finding, Repair, Report, Stray
from sailplane.workflows.plan.field_lines import Line, field_lines, shown
from sailplane.workflows.plan.printing import MOST_FIELDS, caveat_section

# By state: the mark, the colour, the words after the object's name, and those after a count.
_STATES = {
    "differs": ("~", "yellow", "differs", "drifted"),
    "missing": ("-", "red", "is missing in the cloud", "missing"),
    "notCreated": ("+", "green", "is not created yet", "not created yet"),
    "notOwned": ("!", "red", "leads to a resource that it does not own", "not owned"),
}
_CAUSES = {"outside": "changed outside", "edit": "an edit, not applied yet"}


def lines(report: Report) -> Iterator[Line]:
    for colour, text in _lines(report):
        yield colour, printable(text).replace("\n", "\\n")


def summary(report: Report) -> str:
    found = [each for each in report.resources if not each.is_only_ignored]
    counts: Counter[str] = Counter(each.state for each in found)
    checked, parts = _counted(report.checked, "managed resource"), []
    if found:
        states = ", ".join(f"{counts[key]:,} {row[3]}" for key, row in _STATES.items() if counts[key])
        left = sum(not _is_repaired(each) for each in found)
        outlook = f"{left:,} will not be repaired" if left else "All will be repaired"
        parts.append(f"Of {checked}: {states}. {outlook}.")
    elif report.checked and report.unknown:
        parts.append(f"{checked} could be read, and none differs.")
    elif report.checked:
        parts.append(f"No drift in {checked}.")
    if report.strays:
        parts.append(f"{_counted(len(report.strays), 'stray')}.")
    elif report.searched and not report.unknown:
        parts.append("No strays in what was searched.")
    if report.unknown:
        parts.append(f"The report is incomplete: {len(report.unknown):,} of its parts unknown.")
    return " ".join(parts) or "There is nothing to check."


def _lines(report: Report) -> Iterator[Line]:
    if report.resources:
        yield "bold", "Managed resources (in the cloud => as wanted):"
    for finding in report.resources:
        yield from _finding(finding)
    if report.strays:
        yield "bold", "Strays, which no object here has. They may be orphans, or another control plane's:"
    for stray in report.strays:
        yield from _stray(stray)
    yield from caveat_section("Not searched for strays:", "dim", report.not_searched)
    yield from caveat_section("Unknown:", "red", report.unknown)
    if report.deleting:
        yield "dim", f"Being deleted, and not compared: {some_of(report.deleting, 5)}."
    if report.gone:
        yield (
            "dim",
            f"Deleted, although the search still lists them: {some_of(each.id for each in report.gone)}.",
        )
    for each in report.searched:
        yield (
            "dim",
            f"Searched the {each.cloud} account {each.account} for strays: {', '.join(each.locations)}.",
        )
    yield "bold", summary(report)


def _finding(finding: Finding) -> Iterator[Line]:
    mark, colour, verdict, _ = _STATES[finding.state]
    if finding.is_only_ignored:
        mark, colour, verdict = " ", "dim", "differs only in ignored fields"
    name = f" ({finding.external_name})" if finding.external_name not in ("", finding.name) else ""
    yield (
        colour,
        f"{mark} {finding.title}{name} {verdict}" + (f" (of {finding.parent})" if finding.parent else ""),
    )
    for repair, group in groupby(finding.fields, lambda each: each.repair):
        fields = list(group)
        yield from (line for each in fields[:MOST_FIELDS] for line in _field(each))
        if len(fields) > MOST_FIELDS:
            yield "dim", f"    # and {len(fields) - MOST_FIELDS} more fields, which -o json shows"
        yield from _repair(repair)
    if finding.repair:
        yield from _repair(finding.repair)
    yield "", ""


def _field(field: Difference) -> Iterator[Line]:
    remarks = [_CAUSES.get(field.cause), "needs a replacement" if field.needs_replacement else None]
    remark, colour = "; ".join(filter(None, remarks)), "red" if field.needs_replacement else ""
    return field_lines(
        field.path, field.actual, field.wanted, remark, colour=colour, unset="(unset)", rest="-o json"
    )


def _repair(repair: Repair) -> Iterator[Line]:
    text = repair.message if repair.expected else f"Will not be repaired. {repair.message}"
    return (("dim", f"    # {line}") for line in text.split("\n"))


def _stray(stray: Stray) -> Iterator[Line]:
    place = ", ".join(
        filter(None, (stray.location or "global", stray.account and f"account {stray.account}"))
    )
    yield "magenta", f"* {stray.id} ({place})"
    yield from (("", f"    {key}: {shown(value)}") for key, value in stray.tags.items())
    yield from (("dim", f"    # {note}") for note in stray.notes)
    if stray.import_command:
        yield "dim", f"    # To adopt it: {stray.import_command}"
    yield "", ""


def _is_repaired(finding: Finding) -> bool:
    repairs = [finding.repair] if finding.repair else [each.repair for each in finding.fields]
    return all(each.expected or each.reason == "ignored" for each in repairs)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
