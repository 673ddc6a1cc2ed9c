"""Each manifest of the manual is given to a command by its page, or else passes `sailplane validate`."""

from pathlib import PurePath

import pytest
from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.formats.yaml import dump
from tests.docs.pages import PAGES, blocks_of
from tests.support.objects import documents

EXCERPT = "# Part of "


def is_run(block):
    """Whether the page saves the block, and a command names the file or one of its folders."""
    if not block.file_name:
        return False
    commands = "".join(each.text for each in blocks_of(block.page) if each.language in ("console", "setup"))
    return any(part in commands for part in PurePath(block.file_name).parts)


def objects_in(block, folder):
    (path := folder / "block.yaml").write_text(block.text)
    return [
        each for each in documents(path) if isinstance(each, dict) and {"apiVersion", "kind"} <= set(each)
    ]


BLOCKS = [each for page in PAGES for each in blocks_of(page) if each.language == "yaml" and not is_run(each)]


@pytest.mark.docs
@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block.where)
def test_a_manifest_is_valid(block, tmp_path):
    if not (objects := objects_in(block, tmp_path)) or block.text.startswith(EXCERPT):
        return
    (tmp_path / "checked.yaml").write_text("---\n".join(map(dump, objects)))
    definitions = {
        obj["metadata"]["name"]: obj
        for each in blocks_of(block.page)
        if each.language == "yaml" and "kind: CompositeResourceDefinition" in each.text
        for obj in objects_in(each, tmp_path)
        if obj["kind"] == "CompositeResourceDefinition"
    }
    (tmp_path / "known.yaml").write_text("---\n".join(map(dump, definitions.values())))
    paths = [str(tmp_path / name) for name in ("known.yaml", "checked.yaml")]
    done = CliRunner().invoke(app, ["validate", *paths[not definitions :]])
    assert done.exit_code == 0, done.output
