"""The manual's pages, as the blocks of code that they hold."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])

_BLOCK = re.compile(
    r"^(?P<indent> *)(?P<fence>```+)(?P<language>\w*)\n(?P<text>.*?)^(?P=indent)(?P=fence)$"
    r"|^<!-- setup\n(?P<setup>.*?)^-->$",
    re.MULTILINE | re.DOTALL,
)
_FILE_NAME = re.compile(r"(?:#|//) ([\w./-]+\.\w+)\n")


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    """What follows the opening fence, or `setup` for a script that the reader does not see."""
    text: str
    span: tuple[int, int]
    """Where the text is in the page."""
    indent: str

    @property
    def where(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def file_name(self):
        """The file that the reader saves the block as, which a comment on its first line names."""
        found = self.language not in ("console", "setup", "sh") and _FILE_NAME.match(self.text)
        return found[1] if found else None


def blocks_of(page):
    text, blocks = page.read_text(), []
    for found in _BLOCK.finditer(text):
        part = "text" if found["setup"] is None else "setup"
        language = "setup" if part == "setup" else found["language"]
        line = text.count("\n", 0, found.start()) + 1
        blocks.append(
            Block(page, line, language, textwrap.dedent(found[part]), found.span(part), found["indent"] or "")
        )
    return blocks


def prose_of(page):
    """The page's text without its blocks."""
    return _BLOCK.sub("", page.read_text())
