import importlib
import os
import platform
import sys

BENCHMARKS = (
    "startup",
    "memory",
    "three_clouds",
    "sharding",
    "reaction",
    "functions",
    "projects",
    "planning",
    "plan_reach",
    "writes",
    "drift",
    "page",
    "secrets",
    "applying",
    "large_account",
    "side_by_side",
    "custom_resources",
    "scale",
    "churn",
)


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in BENCHMARKS]:
        sys.exit(f"no benchmark is called {unknown[0]}; there are: {', '.join(BENCHMARKS)}")
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    )
    for name in names or BENCHMARKS:
        importlib.import_module(f"benchmarks.{name}").run()


main(sys.argv[1:])
