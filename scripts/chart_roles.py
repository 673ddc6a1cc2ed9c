"""Prints charts/sailplane/files/roles.yaml, so that the chart and `core init` make the same roles."""

from sailplane.formats.yaml import dump
from sailplane.workflows.installation.install import chart_objects


def text() -> str:
    objects = [each for each in chart_objects("NAMESPACE") if each["kind"] != "ServiceAccount"]
    return f"# Made by scripts/chart_roles.py.\n{dump(objects)}"


if __name__ == "__main__":
    print(text(), end="")
