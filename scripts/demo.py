"""`make demo`: one object becomes a network in emulated AWS, is repaired, and is deleted again.

It uses only the commands that a user would, on a control plane in a folder of its own.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import botocore.session
from rich.console import Console

ROOT = Path(__file__).resolve().parent.parent
PLATFORM = "examples/network/platform"
NETWORK = "examples/network/network.yaml"
REGION = "eu-west-1"
REPAIR_TIMEOUT = 120

BY_HAND = f"""\
  source .venv/bin/activate
  sailplane up --emulate aws --detach -f {PLATFORM}
  sailplane apply -f {NETWORK} --wait
  eval "$(sailplane env)"
  kubectl get managed
  sailplane delete -f {NETWORK} --wait
  sailplane down"""

console = Console(highlight=False, markup=False, soft_wrap=True)


def heading(text: str) -> None:
    console.print(f"\n{text}", style="bold cyan")


def sailplane(*arguments: str, capture: bool = False) -> str:
    if not capture:
        console.print(f"$ sailplane {shlex.join(arguments)}", style="dim")
    command = [sys.executable, "-m", "sailplane", *arguments]
    output = subprocess.PIPE if capture else None
    return subprocess.run(command, cwd=ROOT, check=True, text=True, stdout=output).stdout


def emulated_ec2() -> Any:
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
            sys.exit(f"Gave up after {REPAIR_TIMEOUT} s of waiting until {what}.")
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
    console.print((ROOT / NETWORK).read_text())
    sailplane("apply", "-f", NETWORK, "--wait")

    heading("3. Change things in AWS behind its back")
    ec2 = emulated_ec2()
    show_repair(ec2)

    heading("4. Delete the network")
    sailplane("delete", "-f", NETWORK, "--wait")
    defaults = [{"Name": "is-default", "Values": ["false"]}]
    if left := ec2.describe_vpcs(Filters=defaults)["Vpcs"]:
        sys.exit(f"{left[0]['VpcId']} is still in AWS.")
    console.print("  nothing of it is left in AWS", style="green")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="sailplane-demo-") as folder:
        os.environ["SAILPLANE_DIR"] = folder
        # Either variable would point the commands, or this script's own AWS calls, away from the demo's control plane.
        for name in ("KUBECONFIG", "AWS_PROFILE"):
            os.environ.pop(name, None)
        os.environ["no_proxy"] = ",".join(filter(None, [os.environ.get("no_proxy"), "127.0.0.1"]))
        try:
            tour()
        finally:
            heading("5. Stop")
            sailplane("down")
    heading("To try it by hand:")
    console.print(BY_HAND)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)
    except KeyboardInterrupt:
        sys.exit(130)
