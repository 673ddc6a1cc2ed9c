"""A control plane with all three clouds, and the commands that the stories run on it, in this process."""

import asyncio
import json
import os
import re
from contextlib import AsyncExitStack, contextmanager
from subprocess import CompletedProcess
from unittest import mock

import yaml
from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from tests.faults.kits import PROJECT, SUBSCRIPTION
from tests.faults.proxied_clouds import AzureAccount
from tests.support import objects as k
from tests.support.aws import account
from tests.support.clouds import AZURE, GCP
from tests.support.plane import Plane
from tests.sweeps.plans.kinds import KINDS, RESOURCE_GROUP
from tests.sweeps.plans.observing import Observer
from tests.sweeps.plans.world import NAMESPACE, World

_RBAC = "rbac.authorization.k8s.io"
_REFUSAL = re.compile(r"^error: \S+:\d+: (\w+) (\S+): (.*)", re.MULTILINE)


@contextmanager
def open_stage(folder, registry):
    plane, stack = Plane(folder / "plane"), AsyncExitStack()
    # The circuit breaker would take an XR that is edited every second for one that something keeps changing.
    flags = "--poll-interval", "1h", "--circuit-breaker-refill-rate", "100"
    with mock.patch.dict(os.environ, plane.environment, clear=True), asyncio.Runner() as runner:
        try:
            plane.up(*flags, clouds=("aws", "gcp", "azure"))
            kube = runner.run(stack.enter_async_context(plane.client()))
            yield Stage(plane, kube, runner.run, registry)
        finally:
            runner.run(stack.aclose())
            plane.down()


class Stage:
    def __init__(self, plane, kube, run, registry):
        self.kube, self.run, self.registry, self.folder = kube, run, registry, plane.dir.parent
        self._plane, self._saved = plane, self.folder / "saved.plan"
        self._install()
        self._reader = self._kubeconfig_of_reader()
        self.observer = Observer(plane, kube, registry)

    def _install(self):
        plurals = {
            f"{kind.name.lower()}s.{kind.api_version(each).partition('/')[0]}"
            for kind in KINDS.values()
            for each in (False, True)
        }
        policy = k.make(
            "apiextensions.crossplane.io/v1alpha1",
            "ManagedResourceActivationPolicy",
            "plans",
            spec={"activate": sorted(plurals)},
        )
        self._plane.apply([k.make("v1", "Namespace", NAMESPACE), policy, *World("").packages()], "--wait")
        configs = [*GCP.configs("default", PROJECT), *AZURE.configs("default", SUBSCRIPTION)]
        self._plane.apply([*configs, *account(), account(kind="ClusterProviderConfig")[1]])
        AzureAccount(self._plane, None).prepare(RESOURCE_GROUP)

    def _kubeconfig_of_reader(self):
        """The plans run as a user who can read everything and write nothing."""
        rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}]
        subjects = [{"kind": "ServiceAccount", "name": "reader", "namespace": "default"}]
        role = {"apiGroup": _RBAC, "kind": "ClusterRole", "name": "reader"}
        self._plane.apply(
            [
                k.make("v1", "ServiceAccount", "reader", "default"),
                k.make(f"{_RBAC}/v1", "ClusterRole", "reader", rules=rules),
                k.make(f"{_RBAC}/v1", "ClusterRoleBinding", "reader", subjects=subjects, roleRef=role),
            ]
        )
        token = self._plane.kubectl("create", "token", "reader", "-n", "default", "--duration=12h").stdout
        config = yaml.safe_load(self._plane.kubeconfig.read_text())
        config["users"][0]["user"] = {"token": token.strip()}
        (path := self._plane.dir / "reader.kubeconfig").write_text(yaml.safe_dump(config))
        return path

    def _file_of(self, objects):
        (path := self.folder / "files.yaml").write_text(yaml.safe_dump_all(objects, sort_keys=False))
        return path

    def plan(self, objects, *, is_deletion, is_saved):
        flags = [*(["--delete"] if is_deletion else []), *(["--out", self._saved] if is_saved else [])]
        done = _sailplane(
            "plan", "-f", self._file_of(objects), "-o", "json", "--kubeconfig", self._reader, *flags
        )
        (self.folder / "plan.json").write_text(done.stdout)
        assert done.stdout, f"The plan failed: {done.stderr}"
        plan = json.loads(done.stdout)
        assert done.returncode == bool(plan["unknown"]), (
            f"The plan exits with {done.returncode}: {done.stderr}"
        )
        return plan

    def apply(self, objects):
        """Returns why objects were refused, by their kinds and names, as the next two do."""
        return self._write("apply", "-f", self._file_of(objects))

    def apply_saved(self):
        return self._write("apply", "--plan", self._saved)

    def delete(self, objects):
        return self._write("delete", "--yes", "-f", self._file_of(objects))

    def _write(self, *arguments):
        done = _sailplane(*arguments, "--timeout", "60s", "--kubeconfig", self._plane.kubeconfig)
        refused = {(kind, name): reason for kind, name, reason in _REFUSAL.findall(done.stderr)}
        assert done.returncode == bool(refused), f"{arguments[0]} exits with {done.returncode}: {done.stderr}"
        return refused


def _sailplane(*arguments):
    """Runs the command as `main` does, whose changes to the garbage collector would outlast the test."""
    try:
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    except SailplaneError as error:
        return CompletedProcess(arguments, 1, "", f"error: {error}")
    return CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)
