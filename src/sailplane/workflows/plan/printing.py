"""Prints a plan for terminals and pull requests. Text from users or clouds is never interpreted as markup."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from sailplane.api.objects import Ref
from sailplane.formats import yaml
from sailplane.formats.text import printable, some_of
from sailplane.workflows.plan.field_lines import DIFF_INDENT, Line, field_lines
from sailplane.workflows.plan.grouping import EXTERNAL_NAME_PATH, Group, destroys, grouped
from sailplane.workflows.plan.results import Approval, Caveat, Change, Field, Plan, Saved
from sailplane.workflows.plan.size_limit import Block, Rank, cut

LONGEST_COMMENT = 65_536
"""GitHub's limit, in characters. The Markdown has no more bytes than that, so it fits however they are counted."""
MOST_FIELDS = 60

_SYMBOLS = {
    "create": ("+", "green", "to create"),
    "adopt": ("+", "cyan", "to adopt"),
    "update": ("~", "yellow", "to update"),
    "move": (">", "cyan", "to move"),
    "hold": ("=", "magenta", "to hold"),
    "delete": ("-", "red", "to delete"),
    "orphan": ("-", "magenta", "to orphan"),
    "blocked": ("!", "red", "blocked"),
}
_VERDICTS = {
    "none": "unchanged",
    "adopt": "adopt: the resource exists already",
    "move": "move: the same resource goes on under another name",
    "hold": "hold: it keeps running",
    "orphan": "orphan: the resource stays in the cloud",
}
_MOST_NAMED, _MOST_NAMED_IF_DESTROYED, _MOST_COMMANDS = 3, 10, 3
_FULL = "--full"
_EACH_ITS_OWN_NAME = Field(EXTERNAL_NAME_PATH, "<external name>", None)


def lines(plan: Plan, *, full: bool = False) -> Iterator[Line]:
    """The plan as text. With `full`, each object stands on its own and nothing is shortened."""
    for block in _Printer(plan, full).blocks():
        yield from block.lines()
    yield "bold", summary(plan)


def within(plan: Plan, most_bytes: int, where: str) -> str:
    """The plan as text of at most that size, if that holds its totals. `where` is the command that shows all."""
    totals = summary(plan)
    kept = cut(_Printer(plan).blocks(), most_bytes - len(totals), where)
    return "\n".join([*(text for _, text in kept), totals])


def markdown(plan: Plan, most_bytes: int = LONGEST_COMMENT) -> str:
    """Format the plan as Markdown. The details go in a code block whose fence no backticks in them can close."""
    heading, blocks = f"### Sailplane plan\n\n**{summary(plan)}**\n", _Printer(plan).blocks()
    # No line starts with users' text, so none can be a fence. A long fence only guards against lax renderers.
    runs = (len(run) for block in blocks for _, text in block.lines() for run in re.findall("`+", text))
    fence = "`" * min(max([2, *runs]) + 1, 40)
    kept = cut(blocks, most_bytes - len(f"{heading}\n{fence}diff\n{fence}\n"), f"sailplane plan {_FULL}")
    # A diff's mark moves to the first column, where it gets its colour.
    marked = re.compile(f"^({DIFF_INDENT})([-+])")
    body = "\n".join(marked.sub(r"\2\1", text) for _, text in kept).strip("\n")
    return f"{heading}\n{fence}diff\n{body}\n{fence}\n" if body else heading


def summary(plan: Plan) -> str:
    parts = _totals(plan.changes)
    if plan.saved and plan.saved.approvals:
        parts += [f"Applying the saved plan gives {_approvals(plan.saved)}."]
        parts += ["With that:", *totals] if (totals := _totals(plan.saved.changes)) else []
    if plan.unknown:
        return " ".join([*parts, f"The plan is incomplete: {len(plan.unknown)} of its parts unknown."])
    if plan.drift_unchecked:
        return " ".join([*(parts or ["The files match the stored state."]), "Drift is unchecked."])
    return " ".join(parts) or "No changes."


def approval_command(approval: Approval) -> str:
    resource = ".".join(filter(None, (approval.kind.lower(), approval.on.gvk.group)))
    place = ("-n", approval.namespace) if approval.namespace else ()
    annotation = f"{approval.annotation}={approval.value}"
    return shlex.join(("kubectl", "annotate", "--overwrite", *place, resource, approval.name, annotation))


def caveat_section(heading: str, colour: str, caveats: list[Caveat]) -> Iterator[Line]:
    for block in _caveats(heading, colour, caveats, Rank.OTHER, full=False):
        yield from block.lines()


def _totals(changes: list[Change]) -> list[str]:
    totals = []
    for place, in_cloud in (("In the cloud", True), ("In Kubernetes only", False)):
        counts: Counter[str] = Counter(each.action for each in changes if each.in_cloud is in_cloud)
        if said := [
            f"{counts[action]} {words}" for action, (_, _, words) in _SYMBOLS.items() if counts[action]
        ]:
            totals.append(f"{place}: {', '.join(said)}.")
    return totals


def _approvals(saved: Saved) -> str:
    return f"{len(saved.approvals)} approval{'s' if saved.approvals[1:] else ''}"


def _block(rank: Rank, head: Iterable[Line], details: Iterable[Line] = (), objects: int = 0) -> Block:
    """Every line passes through here, so that users' text can neither start a line nor command the terminal."""

    def escaped(given: Iterable[Line]) -> list[Line]:
        return [(colour, printable(text).replace("\n", "\\n")) for colour, text in given]

    return Block(rank, escaped(head), escaped(details), objects)


def _heading(text: str) -> Block:
    return _block(Rank.HEADING, [("bold", text)])


def _groups(changes: Iterable[Change], full: bool) -> list[Group]:
    groups = grouped(changes)
    return [Group(each, [each]) for group in groups for each in group.members] if full else groups


def _caveats(heading: str, colour: str, caveats: list[Caveat], rank: Rank, *, full: bool) -> Iterator[Block]:
    """Reasons are grouped like changes, since many differ only by the name at the end of their subjects."""
    if caveats:
        yield _heading(heading)
    changes = [
        Change("none", "", "", re.split("[ /]", each.subject)[-1], "", notes=[each.reason])
        for each in caveats
    ]
    subjects = {id(change): each.subject for change, each in zip(changes, caveats, strict=True)}
    for group in grouped(changes):
        named = sorted(subjects[id(each)] for each in group.members)
        head = colour, f"? {some_of(named, len(named) if full else 5)}"
        yield _block(
            rank, [head], (("", f"    {line}") for line in group.shared.notes[0].split("\n")), len(named)
        )


@dataclass(frozen=True, slots=True)
class _Printer:
    plan: Plan
    full: bool = False

    def blocks(self) -> list[Block]:
        plan, full = self.plan, self.full
        unchecked = "Drift is unchecked, and stored state is used, for:"
        return [
            *(self._saved(plan.saved) if plan.saved else ()),
            *self._changes(plan.changes),
            *self._drift(),
            *_caveats(unchecked, "yellow", plan.drift_unchecked, Rank.OTHER, full=full),
            *_caveats("Unknown:", "red", plan.unknown, Rank.UNKNOWN, full=full),
        ]

    def _saved(self, saved: Saved) -> Iterator[Block]:
        if saved.approvals:
            said = f"Applying this saved plan gives {_approvals(saved)}, and destroys what waits for that:"
            given = [("", f"    {each.annotation}={each.value} on {each.on}") for each in saved.approvals]
            yield _block(
                Rank.DESTROYS, [("bold", said)], self._some(given, _MOST_NAMED_IF_DESTROYED), len(given)
            )
        if saved.changes:
            yield _heading("With those approvals:")
            yield from self._changes(saved.changes)
        yield from _caveats(
            "This saved plan does not approve:", "yellow", saved.left_out, Rank.UNKNOWN, full=self.full
        )
        if saved.approvals or saved.left_out:
            yield _heading("Before any approval:")

    def _changes(self, changes: list[Change]) -> Iterator[Block]:
        def is_listed(change: Change) -> bool:
            only_drifts = change.action == "update" and not (change.fields or change.effects)
            return bool(change.notes or change.approvals) or not (change.action == "none" or only_drifts)

        waiting = Counter(
            (each.on, each.annotation) for each in {one for it in changes for one in it.approvals}
        )
        for group in _groups(filter(is_listed, changes), self.full):
            change = group.shared
            mark, colour, _ = _SYMBOLS.get(change.action, (" ", "", ""))
            verdict = "blocked deletion" if change.deletion else _VERDICTS.get(change.action, change.action)
            head = f"{mark} {group.title}: {verdict}" + (f" (of {change.parent})" if change.parent else "")
            details = [*self._details(change), *self._commands(group, waiting)]
            rank = Rank.DESTROYS if destroys(change) else Rank.OTHER
            yield _block(rank, [(colour, head), *_names(group)], details, len(group.members))

    def _details(self, change: Change) -> Iterator[Line]:
        # A large new Kubernetes object, such as a Composition, would only repeat its file.
        if (
            self.full
            or change.action != "create"
            or change.in_cloud
            or len(change.fields) <= MOST_FIELDS // 3
        ):
            # A group of deletions has only a placeholder for its resources' external names.
            yield from self._fields([each for each in change.fields if each != _EACH_ITS_OWN_NAME])
        for note in change.notes:
            yield from (("dim", f"    # {line}") for line in note.split("\n"))
        for effect in change.effects:
            yield "dim", "    # It makes:"
            yield from (("dim", f"    #   {line}") for line in yaml.dump(effect).splitlines())

    def _commands(self, group: Group, waiting: Counter[tuple[Ref, str]]) -> Iterator[Line]:
        approvals = list(dict.fromkeys(each for member in group.members for each in member.approvals))
        if approvals:
            yield "dim", "    # To approve it:" if len(group.members) == 1 else "    # To approve each:"
            yield from self._some(
                [("", f"    {approval_command(each)}") for each in approvals], _MOST_COMMANDS
            )
        if any(waiting[each.on, each.annotation] > 1 for each in approvals):
            yield "dim", "    # To give several approvals in one annotation, join their values with commas."

    def _drift(self) -> Iterator[Block]:
        drifted = [
            replace(
                each,
                action="none" if each.action in ("none", "blocked") else "update",
                fields=each.drift,
                notes=[],
                effects=[],
                approvals=[],
            )
            for each in self.plan.changes
            if each.drift
        ]
        if drifted:
            yield _heading("Changed outside Sailplane (in the cloud => as wanted):")
        for group in _groups(drifted, self.full):
            stays = " (not put right)" if group.shared.action == "none" else ""
            head = [("cyan", f"~ {group.title}{stays}"), *_names(group)]
            yield _block(Rank.OTHER, head, self._fields(group.shared.fields), len(group.members))

    def _fields(self, fields: list[Field]) -> Iterator[Line]:
        most, rest = (len(fields), "") if self.full else (MOST_FIELDS, _FULL)
        for each in sorted(fields, key=lambda field: not field.needs_replacement)[:most]:
            remark, colour = ("needs a replacement", "red") if each.needs_replacement else ("", "")
            yield from field_lines(each.path, each.before, each.after, remark, colour=colour, rest=rest)
        if fields[most:]:
            yield "dim", f"    # and {len(fields) - most} more fields, which {_FULL} shows"

    def _some(self, given: list[Line], most: int) -> list[Line]:
        if self.full or len(given) <= most + 1:
            return given
        return [
            *given[:most],
            ("dim", f"    # and {len(given) - most:,} more, which {_FULL} and -o json show"),
        ]


def _names(group: Group) -> Iterator[Line]:
    if len(group.members) > 1:
        yield (
            "dim",
            f"    # {group.names(_MOST_NAMED_IF_DESTROYED if destroys(group.shared) else _MOST_NAMED)}",
        )
