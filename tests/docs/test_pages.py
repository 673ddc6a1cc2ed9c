"""Each page's commands print what the page shows."""

import pytest

from tests.docs.pages import PAGES, ROOT, blocks_of
from tests.docs.reader import follow
from tests.support.sampling import sampled

WALKTHROUGHS = [page for page in PAGES if page.name.startswith("walkthrough-")]
OTHERS = [
    page
    for page in PAGES
    if page not in WALKTHROUGHS and any(block.language == "console" for block in blocks_of(page))
]


@pytest.mark.docs
@pytest.mark.timeout(1200)
@pytest.mark.parametrize(
    "page", [*WALKTHROUGHS, *sampled(OTHERS)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_a_page_shows_what_its_commands_print(page, tmp_path):
    for block, step, difference in follow(page, tmp_path):
        if difference:
            status, printed = difference
            real = step._replace(output=printed).text
            pytest.fail(f"{block.where} shows:\n{step.text}\nIt exited with {status}:\n{real}", pytrace=False)


@pytest.mark.parametrize("page", WALKTHROUGHS, ids=lambda page: page.name)
def test_a_walkthrough_has_no_hidden_step(page):
    assert not [block.where for block in blocks_of(page) if block.language == "setup"]
