"""What is read of a function's folder, and in which language."""

import pytest

from sailplane.errors import SailplaneError
from sailplane.workflows.project import sources
from sailplane.workflows.project.sources import source_files


@pytest.mark.parametrize(
    ("file", "language"),
    [("kcl.mod", "kcl"), ("main.py", "python"), ("pyproject.toml", "python"), ("a/b.tmpl", "templates")],
)
def test_a_file_tells_the_language(garden, file, language):
    garden.write({file: "", "README.md": ""})
    assert garden.function.language == language


def test_go_is_known_to_be_unconfined_before_it_is_built(garden):
    garden.write({"a.gotmpl": ""})
    assert garden.function.is_confined
    garden.write({"go.mod": ""})
    assert not garden.function.is_confined


@pytest.mark.parametrize(
    ("file", "cure"),
    [
        ("main.rs", "Give its folder"),
        ("main.k", "add a kcl.mod"),
        ("fn.go", "go mod init"),
        ("fn.py", "main.py"),
    ],
)
async def test_a_function_in_no_known_language_gets_its_file_and_a_cure(garden, file, cure):
    garden.write({file: "", ".a.gotmpl": ""})
    with pytest.raises(SailplaneError, match=f"functions/shed/{file}:1: .*no known language.*{cure}"):
        await garden.digest()


def test_clutter_and_the_link_to_the_models_are_left_out(garden):
    clutter = (".DS_Store", ".main.py.swp", "main.py~", "#main.py#", "__pycache__/a.pyc", "venv/pyvenv.cfg")
    folder = garden.write({"main.py": "a", **dict.fromkeys(clutter, "")})
    (folder / "model").symlink_to("../../schemas/python/models")
    (folder / "lib").symlink_to(garden.write({"names.py": "b"}, "lib"))
    (folder / "again").symlink_to(".")
    assert source_files(garden.project, folder) == {"main.py": b"a", "lib/names.py": b"b"}


@pytest.mark.parametrize("link", ["functions/shed/b.gotmpl", "functions/a"])
async def test_a_link_out_of_the_project_is_refused(garden, tmp_path, link):
    garden.write({"a.gotmpl": ""})
    (tmp_path / "outside").mkdir()
    (garden.root / link).symlink_to(tmp_path / "outside")
    with pytest.raises(SailplaneError, match=f"{link} leads out of the project"):
        await garden.digest()


def test_a_folder_that_git_has_left_behind_is_no_function(garden):
    garden.write({"deep/a.gotmpl": ""})
    folder = garden.write({".DS_Store": "", "function/__pycache__/fn.pyc": ""}, "functions/gone")
    (folder / "model").symlink_to("../../.up/python/models")
    assert garden.function.name == "shed"


def test_a_link_to_nothing_is_not_passed_over(garden):
    (garden.write({"a.gotmpl": ""}) / "b.gotmpl").symlink_to("gone")
    with pytest.raises(SailplaneError, match=r"b\.gotmpl is a link to nothing"):
        source_files(garden.project, garden.function.folder)


def test_the_limits(garden, monkeypatch):
    folder = garden.write({"a": "x" * 2**20, "b": "x"})
    with pytest.raises(SailplaneError, match="more than 1 MiB"):
        source_files(garden.project, folder, 2**20)
    monkeypatch.setattr(sources, "MAX_FILES", 1)
    with pytest.raises(SailplaneError, match="more than 1 files"):
        source_files(garden.project, folder)


def test_a_folder_whose_name_is_no_functions_is_named(garden):
    garden.write({"a.gotmpl": ""}, "functions/shed copy")
    with pytest.raises(SailplaneError, match=r"functions/shed copy: .*Rename the folder"):
        _ = garden.function.object_name
