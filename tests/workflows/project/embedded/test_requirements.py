import pytest

from sailplane.errors import SailplaneError
from sailplane.workflows.project.languages import requirements, wheels

PYPROJECT = b"""[project]
name = "function"
dependencies = [
  "crossplane-function-sdk-python==0.11.0",
  "crossplane-models @ file:./../../schemas/python",
  "PyYAML>=6",
]
"""


def listed(files):
    return [(each.place, each.line) for each in requirements.read(files, "f")]


def test_a_pyproject_lists_all_but_the_models():
    assert listed({"pyproject.toml": PYPROJECT}) == [
        ("f/pyproject.toml:4", "crossplane-function-sdk-python==0.11.0"),
        ("f/pyproject.toml:6", "pyyaml>=6"),
    ]
    assert requirements.pinned_sdk(requirements.read({"pyproject.toml": PYPROJECT}, "f")) == [0, 11]


def test_a_list_may_have_comments_hashes_and_includes():
    text = "# tools\r\na==1 \\\r\n  --hash=sha256:ab\r\n-r more.txt # the rest\r\n-e ../../.up/python\r\n"
    files = {"requirements.txt": text.encode("utf-16"), "more.txt": b"-r requirements.txt\nx.tar.gz"}
    assert listed(files) == [("f/requirements.txt:2", "a==1 --hash=sha256:ab"), ("f/more.txt:2", "x-tar-gz")]


@pytest.mark.parametrize(
    "line",
    [
        "a @ git+https://me:hunter2@example.org/a",
        "./a",
        "-e .",
        "--index-url https://me:hunter2@example.org",
        "--no-binary :all:",
        "-r ../../b.txt",
        "a ===",
    ],
)
def test_what_could_run_code_or_reach_another_host_is_refused(line):
    with pytest.raises(SailplaneError, match=r"^f/requirements\.txt:2: ") as refusal:
        listed({"requirements.txt": f"a\n{line}".encode()})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("text", [b"[project]\nname = ", b"[project]\ndependencies = 1", b"\na b\n"])
def test_a_broken_pyproject_gets_its_line(text):
    with pytest.raises(SailplaneError, match=r"^f/pyproject\.toml:2: "):
        listed({"pyproject.toml": text})


async def test_nothing_is_installed_for_what_the_workers_have(garden):
    files = {"requirements.txt": b"pydantic==2.9.2\npyyaml>=5\nnope; python_version < '3'"}
    assert await wheels.for_workers(requirements.read(files, "f"), garden.settings, garden.said.append) == []
