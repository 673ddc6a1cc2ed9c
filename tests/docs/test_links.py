"""Each link between the pages leads somewhere."""

import re

import pytest

from tests.docs.pages import PAGES, ROOT, prose_of


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links_of(page):
    """Yields each link within the project as it is written, with its file and its anchor."""
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_has_its_target(page):
    broken = [
        link
        for link, target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert not broken


def test_the_index_leads_to_each_page():
    index = ROOT / "docs/README.md"
    assert set(ROOT.glob("docs/*.md")) - {target for _, target, _ in links_of(index)} == {index}
