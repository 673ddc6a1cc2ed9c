"""The branch coverage of each deciding package: `python -m tests.support.branch_coverage coverage.json`.

coverage.py's own percentage mixes lines with branches, and its threshold applies only to the total.
"""

import json
import sys
import tomllib
from pathlib import Path

MINIMUM = 0.85


def branches_in(report, folder):
    """How many branches of the folder's files were taken, and how many there are."""
    files = [each["summary"] for path, each in report["files"].items() if Path(path).is_relative_to(folder)]
    return sum(each["covered_branches"] for each in files), sum(each["num_branches"] for each in files)


def main(report_file):
    report = json.loads(Path(report_file).read_text())
    too_low = []
    for folder in tomllib.loads(Path("pyproject.toml").read_text())["tool"]["coverage"]["run"]["source"]:
        covered, total = branches_in(report, folder)
        share = covered / total if total else 0
        print(f"{folder:32}{covered:5} of {total:4} branches {share:7.1%}")
        if share < MINIMUM:
            too_low.append(folder)
    if too_low:
        sys.exit(f"Under {MINIMUM:.0%}: {', '.join(too_low)}. `coverage report -m` shows what is missed.")


if __name__ == "__main__":
    main(sys.argv[1])
