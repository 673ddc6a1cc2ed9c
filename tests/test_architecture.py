"""docs/architecture.md leads newcomers through the files, so it must follow them when they move."""

import re
from pathlib import Path

from sailplane.managed.lifecycle.create_state import TRANSITIONS, Event, State

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/architecture.md").read_text()


def test_every_file_and_folder_that_it_names_exists():
    paths = set(re.findall(r"`([\w/]+(?:/|\.py|\.toml))`", PAGE))
    assert "managed/controller.py" in paths
    assert [
        path for path in paths if not any((base / path).exists() for base in (ROOT, ROOT / "src/sailplane"))
    ] == []


def test_its_table_of_a_creates_states_is_the_one_in_the_code():
    documented = {
        (Event[event], source, State[target])
        for event, sources, target in re.findall(
            r"^\| `([A-Z_]+)` \|.*\| (.*) \| `([A-Z]+)` \|$", PAGE, re.MULTILINE
        )
        for source in (State if sources == "any" else map(State.__getitem__, re.findall(r"[A-Z]+", sources)))
    }
    assert documented == {
        (each.event, source, each.target) for each in TRANSITIONS for source in each.sources
    }
