import tomllib
from pathlib import Path

from tests.support.objects import documents

ROOT = Path(__file__).parents[2]


def test_the_chart_has_the_project_s_version():
    """A version such as 0.0.0-dev would not do, since Helm passes over prereleases in a repository."""
    (chart,) = documents(ROOT / "charts/sailplane/Chart.yaml")
    assert chart["version"] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
