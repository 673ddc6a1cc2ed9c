"""An embedded control plane, driven through the commands that users run."""

import asyncio
import contextlib
import http.client
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import botocore.config
import botocore.session
import psutil

from sailplane.builtin.table import emulator_of, emulators
from sailplane.kube.client import Client
from sailplane.kube.config import load_kubeconfig
from sailplane.local import logfiles
from sailplane.local.environment import isolated
from sailplane.local.launch import emulator_name
from sailplane.local.ports import HOST
from sailplane.local.state import Folder

CLOUDS = tuple(cloud for cloud, each in emulators().items() if sys.platform == "linux" or each.runs_on_macos)
"""The clouds that the shared plane emulates."""
WRITE_VERBS = {"create", "update", "patch", "delete", "deletecollection"}


class Plane:
    poll_interval = 2.0
    emulator_port = None

    def __init__(self, path: Path):
        self.dir = path
        self.folder = Folder(path)
        self.kubeconfig = self.folder.kubeconfig
        self._aws = botocore.session.get_session()

    @property
    def environment(self):
        """Leads every command to this plane, and none to the developer's own cluster or cloud."""
        kept = {name: value for name, value in os.environ.items() if name.upper().endswith("_PROXY")}
        ours = {"SAILPLANE_DIR": str(self.dir), "KUBECONFIG": str(self.kubeconfig), "no_proxy": HOST}
        ours["PYTHONPATH"] = str(self.dir / "site")  # Where tests install providers and functions.
        ours["DOCKER_CONFIG"] = str(self.dir / "docker")
        return isolated(os.environ, emulators().values()) | kept | ours | {"NO_PROXY": HOST}

    @property
    def emulator_url(self):
        """That of AWS."""
        return f"http://{HOST}:{self.emulator_port}" if self.emulator_port else self.url_of("aws")

    def url_of(self, cloud):
        return f"http://{HOST}:{self.folder.read_state().ports[emulator_name(cloud, emulator_of(cloud))]}"

    def up(self, *flags, bare=False, clouds=("aws",)):
        usual = ["--emulate", ",".join(clouds), "--audit", "--poll-interval", f"{self.poll_interval:g}s"]
        usual += ["--settling-time", "8s", "--circuit-breaker-refill-rate", "0.2"]
        usual += ["--enable-dependency-version-downgrades", "--xpkg-cache-dir", self.dir / "pulled"]
        usual += ["--terraform-registry", f"{HOST}:1"]
        return self.sailplane("up", "--detach", *(["--no-controller"] if bare else usual), *flags)

    def down(self):
        return self.sailplane("down")

    def client(self):
        return Client(load_kubeconfig(self.kubeconfig))

    def kill(self):
        """`kill -9` of the supervisor and of every component."""
        found = self.status()
        for pid in (found["pid"], *(each["pid"] for each in found["components"])):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        asyncio.run(self.folder.until_stopped())

    def status(self):
        return json.loads(self.sailplane("status", "-o", "json", check=False).stdout)

    def pid(self, component):
        return next(each["pid"] for each in self.status()["components"] if each["name"] == component)

    def process(self, component):
        return psutil.Process(self.pid(component))

    def sailplane(self, *args, stdin=None, check=True):
        """Returns the CompletedProcess, with text. A failure fails the test, unless `check` is False."""
        return self._run([sys.executable, "-m", "sailplane", *args], stdin, check)

    def kubectl(self, *args, stdin=None, check=True):
        """Like `sailplane`."""
        cache = f"--cache-dir={self.dir / 'kubectl-cache'}"
        return self._run([self.folder.bin / "kubectl", cache, *args], stdin, check)

    def apply(self, manifests, *flags):
        """`sailplane apply` of YAML text, an object or a list of objects."""
        if not isinstance(manifests, str):
            objects = [manifests] if isinstance(manifests, dict) else manifests
            manifests = "\n---\n".join(map(json.dumps, objects))
        return self.sailplane("apply", "-f", "-", *flags, stdin=manifests)

    def aws(self, service, region="us-east-1"):
        """A botocore client of the emulator. Its calls are recorded with the access key `test`."""
        return self._aws.create_client(
            service,
            region_name=region,
            endpoint_url=self.emulator_url,
            aws_access_key_id="test",
            aws_secret_access_key="test",
            config=botocore.config.Config(proxies={}, retries={"total_max_attempts": 1}),
        )

    def aws_calls(self, after=0):
        """All calls, as dicts: number, time, service, action, region, access_key, write, parameters."""
        return emulator_calls(self.emulator_url, after)

    def calls(self, cloud, after=0):
        """An emulator's calls. For GCP and Azure they are dicts: number, time, method, host, path, status, write."""
        return emulator_calls(self.url_of(cloud), after)

    def cloud_call(self, cloud, method, url, body=None):
        """Calls an emulator as a user of the cloud would, at the cloud's own URL, and returns the answer."""
        headers = {"Authorization": "Bearer test", "Content-Type": "application/json"}
        return _ask(self.url_of(cloud), method, url, body and json.dumps(body), headers)

    def event(self, cloud, event, /, **fields):
        """Triggers an emulator's event, such as `fail`, `set` or `list`, and returns its answer."""
        return emulator_event(self.url_of(cloud), event, **fields)

    def writes(self):
        """The controller's writes to Kubernetes for all tests, oldest first, refused ones included.

        Each is a dict: verb, group, resource, subresource, namespace, name, user, code, time.
        """
        verbs = [f'"verb":"{verb}"'.encode() for verb in WRITE_VERBS]
        lines = logfiles.read(self.folder.log("audit"))
        whole = (line for line in lines if line.endswith(b"}\n") and any(verb in line for verb in verbs))
        return [_write(event) for event in map(json.loads, whole) if event["verb"] in WRITE_VERBS]

    def _run(self, argv, stdin, check):
        argv = list(map(str, argv))
        done = subprocess.run(argv, input=stdin or "", env=self.environment, capture_output=True, text=True)
        is_bug = done.returncode == os.EX_SOFTWARE
        assert not (is_bug or (check and done.returncode)), f"{argv} failed:\n{done.stdout}{done.stderr}"
        return done


def stop(folder):
    if folder.is_running():
        folder.ask_to_stop()
        asyncio.run(folder.until_stopped())


def emulator_calls(url, after=0):
    return _ask_emulator(url, "GET", f"calls?after={after}")


def emulator_event(url, event, /, **fields):
    return _ask_emulator(url, "POST", f"events/{event}", json.dumps(fields))


def _ask_emulator(url, method, path, body=None):
    return _ask(url, method, f"/_sailplane/{path}", body, {"Content-Type": "application/json"})


def _ask(url, method, path, body, headers):
    with contextlib.closing(
        http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)
    ) as connection:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        answer = response.read()
    assert response.status < 300, f"{path}: {answer.decode()}"
    return json.loads(answer) if answer else None


def plugins_of(process):
    running = []
    for each in process.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):  # It has just ended.
            if each.name().startswith("terraform-prov") and each.status() != psutil.STATUS_ZOMBIE:
                running.append(each)
    return running


def _write(event):
    target = event.get("objectRef", {})
    return {
        "verb": event["verb"],
        "group": target.get("apiGroup", ""),
        **{field: target.get(field, "") for field in ("resource", "subresource", "namespace", "name")},
        "user": event["user"]["username"],
        "code": event.get("responseStatus", {}).get("code"),
        "time": event["requestReceivedTimestamp"],
    }
