"""The part of the slower suites that CI runs for a commit: `python -m tests.support.rotation [GROUP ...]`.

In full those suites take hours. Their tests are divided into groups of a few minutes, and a commit runs one
group of each suite. `tests/test_rotation.py` checks that every test is in a group.
"""

import os
import subprocess
import sys
import time
from typing import NamedTuple

from tests.support.sampling import choose, current_seed


class Group(NamedTuple):
    tests: tuple[str, ...]
    """Files or single tests, below `tests/`. Only those with the suite's marker run."""
    sample: int = 1
    """The value of SAILPLANE_SAMPLE."""
    workers: int = 0


_CONFIGURATIONS, _CRDS = "sweeps/test_configurations.py", "sweeps/test_crds.py"
_OTHER_CLOUDS = "faults/test_other_clouds.py"


def _examples(*clouds):
    return tuple(f"sweeps/test_examples.py::test_each_{cloud}_example_lives_its_life" for cloud in clouds)


def _foreign(*clouds):
    return tuple(
        f"sweeps/test_foreign.py::test_a_foreign_{cloud}_resource_is_left_untouched" for cloud in clouds
    )


SUITES = {
    "service": {
        "plugins": Group(("services/test_plugins.py", "services/test_aws_plugin.py"), workers=3),
        "page": Group(
            tuple(
                f"services/page/test_{name}.py"
                for name in ("addresses", "approvals", "causes", "drift", "live", "safety", "search")
            ),
            workers=2,
        ),
        "helm-kafka-vault": Group(
            (
                "services/test_helm.py",
                "charts/test_templates.py",
                "services/test_kafka.py",
                "e2e/test_stores.py",
            )
        ),
        "mistakes": Group(("mistakes/test_live.py",)),
        "import": Group(
            (
                "services/test_import.py",
                "services/test_other_clusters.py",
                "testing/test_cases.py",
                "testing/test_stopping.py",
                "testing/test_projects.py",
                "workflows/project/running/test_run.py",
            )
        ),
    },
    "fault": {
        "sharding": Group(("e2e/test_sharding.py",), sample=10),
        "restore": Group(("e2e/test_restore.py",), sample=3),
        "crashes": Group(
            ("e2e/test_crashes.py", "e2e/test_managed_resources.py", "e2e/test_sizing_and_uninstall.py"),
            sample=12,
        ),
        "failing-cloud": Group(("e2e/test_failing_cloud.py", "e2e/test_fields.py")),
        "rollouts": Group(("e2e/test_rollouts.py",), sample=10),
        "moments": Group(("faults/test_moments.py",)),
        "seeds": Group(("faults/test_runs.py",), sample=20),
        "harness": Group(("faults/test_harness.py",), sample=20),
        "seeds-gcp-azure": Group(
            (
                f"{_OTHER_CLOUDS}::test_no_invariant_breaks",
                f"{_OTHER_CLOUDS}::test_a_create_that_breaks_off_leaves_one_resource",
            ),
            sample=10,
        ),
        "harness-gcp-azure": Group((f"{_OTHER_CLOUDS}::test_the_harness_catches_the_lack_of",), sample=10),
    },
    "sweep": {
        "examples": Group(_examples("aws"), sample=120),
        "examples-gcp": Group(_examples("gcp"), sample=15),
        "examples-azure": Group(_examples("azure", "azuread"), sample=30, workers=2),
        "foreign": Group((*_foreign("aws"), "sweeps/test_observing.py"), sample=30),
        "foreign-gcp-azure": Group(_foreign("gcp", "azure"), sample=15, workers=2),
        "kinds": Group(
            (
                f"{_CRDS}::test_every_crd_becomes_established",
                f"{_CRDS}::test_every_type_of_a_plugin_becomes_established",
                "sweeps/test_catalog.py",
                "sweeps/test_azure_ids.py",
                "sweeps/test_gcp_import_ids.py",
                "builtin/gcp/test_absence.py",
                "local/emulator/gcp/test_docs.py",
                "sweeps/test_untouched.py",
                "builtin/aws/test_behaviour_plugin.py",
                "builtin/aws/test_fields_plugin.py",
            ),
            sample=120,
        ),
        "plans": Group(("sweeps/test_plans.py", "e2e/test_failing_cloud.py"), sample=20),
        "saved-plans": Group(
            ("workflows/test_saved_plans.py", "workflows/plan/test_reading_cases.py"), workers=2
        ),
        "projects": Group(("sweeps/test_projects.py",)),
        "three-clouds": Group(("examples/test_three_clouds.py",), workers=2),
        "crossplane-on-eks": Group((f"{_CONFIGURATIONS}::test_crossplane_on_eks",), sample=11),
        "configurations": Group(
            (
                f"{_CONFIGURATIONS}::test_configuration_aws_database",
                f"{_CONFIGURATIONS}::test_a_deleted_namespace_takes_its_queues_along",
                "sweeps/test_platform_ref.py",
            ),
            workers=2,
        ),
        "configurations-gcp-azure": Group(
            tuple(
                f"{_CONFIGURATIONS}::test_a_network_and_a_database_on_{cloud}" for cloud in ("gcp", "azure")
            ),
            workers=2,
        ),
    },
}
"""By marker, the groups of each suite."""

LEFT_OUT = {
    "sweeps/test_azure_emulator.py": "It counts over all of Azure's examples, and cannot be sampled.",
    "sweeps/test_gcp_recordings.py": "It needs a checkout of Config Connector, which CI lacks.",
    f"{_CRDS}::test_a_large_plugin_installs": "It installs thousands of definitions, and cannot be sampled.",
    "sweeps/test_live.py": "It takes more time than CI has left, since each test runs the whole of `make live`.",
}
"""The tests of these suites that only a full run takes, with the reason."""


def groups_for(seed):
    """The name of one group of each suite."""
    return [list(groups)[choose(seed, marker, len(groups))] for marker, groups in SUITES.items()]


def _passes(name, marker, group):
    command = [sys.executable, "-m", "pytest", "-q", "-rsfE", "-n", str(group.workers), "-m", marker]
    variables = {"SAILPLANE_SAMPLE": str(group.sample), "SAILPLANE_SEED": current_seed()}
    print(f"make rotation ONLY={name} SAILPLANE_SEED={current_seed()}", flush=True)
    began = time.monotonic()
    done = subprocess.run([*command, *(f"tests/{each}" for each in group.tests)], env=os.environ | variables)
    print(f"The group {name} took {time.monotonic() - began:.0f} s.", flush=True)
    return done.returncode == 0


def main(names):
    known = {name: (marker, group) for marker, groups in SUITES.items() for name, group in groups.items()}
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"There is no group {unknown[0]}. The groups are: {', '.join(known)}.")
    if failed := [name for name in names or groups_for(current_seed()) if not _passes(name, *known[name])]:
        sys.exit(f"These groups failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
