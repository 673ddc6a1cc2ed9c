"""One object becomes a network in emulated AWS, is repaired, and is deleted again.

It uses only the commands that a user would, on a control plane in a folder of its own.
"""

import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rich.console import Console

from sailplane.builtin.table import emulators
from sailplane.errors import SailplaneError
from sailplane.local.environment import with_direct_loopback
from sailplane.local.prerequisites import check_prerequisites
from sailplane.workflows.demo.files import NETWORK, PLATFORM, copy_to

REGION = "eu-west-1"
REPAIR_TIMEOUT = 120

console = Console(highlight=False, markup=False, soft_wrap=True)


def heading(text: str) -> None:
    console.print(f"\n{text}", style="bold cyan")


def sailplane(*arguments: str, capture: bool = False) -> str:
    """Show a command and run it. With `capture`, only its errors are shown."""
    if not capture:
        console.print(f"$ sailplane {shlex.join(arguments)}", style="dim")
    command = [sys.executable, "-P", "-m", "sailplane", *arguments]
    done = subprocess.run(command, text=True, capture_output=capture)
    if capture and done.returncode:
        sys.stderr.write(done.stderr)
    done.check_returncode()
    return done.stdout


def emulated_ec2() -> Any:
    import botocore.session

    words = shlex.split(sailplane("env", capture=True), comments=True)
    exported = dict(word.split("=", 1) for word in words if "=" in word)
    return botocore.session.get_session().create_client(
        "ec2",
        region_name=REGION,
        endpoint_url=exported["AWS_ENDPOINT_URL"],
        aws_access_key_id=exported["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=exported["AWS_SECRET_ACCESS_KEY"],
    )


def wait_for(what: str, holds: Callable[[], object]) -> None:
    start = time.monotonic()
    while not holds():
        if time.monotonic() - start > REPAIR_TIMEOUT:
            raise SailplaneError(f"the demo gave up after {REPAIR_TIMEOUT} s of waiting until {what}")
        time.sleep(0.2)
    console.print(f"  after {time.monotonic() - start:.1f} s, {what}", style="green")


def show_repair(ec2: Any) -> None:
    ours = [{"Name": "tag:network", "Values": ["shop"]}]
    vpc = ec2.describe_vpcs(Filters=ours)["Vpcs"][0]["VpcId"]
    table = ec2.describe_route_tables(Filters=ours)["RouteTables"][0]["RouteTableId"]

    def has_internet_route() -> bool:
        routes = ec2.describe_route_tables(RouteTableIds=[table])["RouteTables"][0]["Routes"]
        return any(route.get("DestinationCidrBlock") == "0.0.0.0/0" for route in routes)

    ec2.create_tags(Resources=[vpc], Tags=[{"Key": "network", "Value": "oops"}])
    console.print(f"  changed the tag network=shop of {vpc} to network=oops")
    ec2.delete_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0")
    console.print(f"  deleted the route to the internet from {table}")
    wait_for("the tag is network=shop again", lambda: ec2.describe_vpcs(Filters=ours)["Vpcs"])
    wait_for("the route is back", has_internet_route)


def tour() -> None:
    heading("1. Start a control plane with emulated AWS, and give it an API called Network")
    sailplane("up", "--emulate", "aws", "--detach", "--poll-interval", "5s", "-f", PLATFORM)

    heading("2. Ask for a network")
    console.print(Path(NETWORK).read_text())
    sailplane("apply", "-f", NETWORK, "--wait")

    heading("3. Change things in AWS behind its back")
    ec2 = emulated_ec2()
    show_repair(ec2)

    heading("4. Delete the network")
    sailplane("delete", "-f", NETWORK, "--wait")
    defaults = [{"Name": "is-default", "Values": ["false"]}]
    if left := ec2.describe_vpcs(Filters=defaults)["Vpcs"]:
        raise SailplaneError(f"the network is deleted, but {left[0]['VpcId']} is still in AWS")
    console.print("  nothing of it is left in AWS", style="green")


def run() -> int:
    """Give the tour, and return the exit status. A command that fails has printed its own error."""
    check_prerequisites(["aws"], emulators())
    with tempfile.TemporaryDirectory(prefix="sailplane-demo-") as name:
        folder = Path(name)
        copy_to(folder / "files")
        _point_at(folder / "plane")
        try:
            with contextlib.chdir(folder / "files"):
                try:
                    tour()
                finally:
                    heading("5. Stop")
                    # It would say that the objects are kept, and this folder is about to go.
                    sailplane("down", capture=True)
                    console.print("  the control plane has stopped, and its folder is removed")
        except subprocess.CalledProcessError as failure:
            return failure.returncode
    heading("To try it by hand, get its files and commands:")
    console.print("  sailplane demo --copy-to network")
    return 0


def _point_at(folder: Path) -> None:
    """Keep the commands, and the tour's own calls, away from the user's cluster, account and proxy."""
    environment = with_direct_loopback(emulators()["aws"].hide_credentials(os.environ))
    environment.pop("KUBECONFIG", None)
    # The commands run in another directory, where a relative path would mean something else.
    for name in ("SAILPLANE_CACHE_DIR", "SAILPLANE_PROGRAMS_DIR"):
        if environment.get(name):
            environment[name] = str(Path(environment[name]).expanduser().absolute())
    os.environ.clear()
    os.environ.update(environment, SAILPLANE_DIR=str(folder))
