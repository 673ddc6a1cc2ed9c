"""Cuts a printed plan to a size, such as that of a pull request's comment, and says what is left out."""

import enum
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sailplane.workflows.plan.field_lines import Line

_CUT: Line = "dim", "    # The rest is left out."
_BLANK: Line = "", ""


class Rank(enum.Enum):
    HEADING = enum.auto()
    DESTROYS = enum.auto()
    UNKNOWN = enum.auto()
    OTHER = enum.auto()


@dataclass(frozen=True, slots=True)
class Block:
    """What a plan says about one group of objects."""

    rank: Rank
    head: list[Line]
    details: list[Line] = field(default_factory=list)
    objects: int = 0

    def lines(self, details: list[Line] | None = None) -> list[Line]:
        blank = [] if self.rank is Rank.HEADING else [_BLANK]
        return [*self.head, *(self.details if details is None else details), *blank]


def cut(blocks: Sequence[Block], most_bytes: int, where: str) -> list[Line]:
    """The blocks' lines, in their order. Room goes first to what destroys and what is unknown, names before details."""
    whole = [line for block in blocks for line in block.lines()]
    if size_of(whole) <= most_bytes:
        return whole
    room = most_bytes - size_of(_left_out(blocks, blocks, where))
    kept: dict[int, list[Line]] = {}
    for ranks in ((Rank.HEADING, Rank.DESTROYS, Rank.UNKNOWN), (Rank.OTHER,)):
        turn = [(at, block) for rank in ranks for at, block in enumerate(blocks) if block.rank is rank]
        for at, block in turn:
            least = min(block.details, [_CUT], key=size_of)
            if (needed := size_of(block.lines(least))) <= room:
                kept[at], room = least, room - needed
        for at, block in turn:
            if at in kept and (needed := size_of(block.details) - size_of(kept[at])) <= room:
                kept[at], room = block.details, room - needed
    shortened = [at for at in kept if kept[at] is not blocks[at].details]
    for at in shortened:
        for line in blocks[at].details:
            if (needed := size_of([line])) > room:
                break
            kept[at].insert(-1, line)
            room -= needed
    missing = [block for at, block in enumerate(blocks) if at not in kept]
    lines = [line for at in sorted(kept) for line in blocks[at].lines(kept[at])]
    return lines + _left_out(missing, [blocks[at] for at in shortened], where)


def size_of(lines: Iterable[Line]) -> int:
    return sum(len(text.encode()) + 1 for _, text in lines)


def _left_out(missing: Sequence[Block], shortened: Sequence[Block], where: str) -> list[Line]:
    def count(blocks: Sequence[Block], *ranks: Rank) -> int:
        return sum(each.objects for each in blocks if each.rank in ranks)

    parts = (
        (count(missing, Rank.DESTROYS), "{:,} that destroy or are blocked"),
        (count(missing, Rank.UNKNOWN), "{:,} unknown"),
        (count(missing, Rank.OTHER), "{:,} that destroy nothing"),
        (count(shortened, *Rank), "details of {:,}"),
    )
    said = "; ".join(words.format(number) for number, words in parts if number)
    return [("bold", f"! Too long to show here. Entries left out: {said}. To see all: {where}")]
