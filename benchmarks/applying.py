"""`sailplane apply --wait` on a running control plane, and `tofu apply`, on one emulator."""

from benchmarks.harness import ROOT, RUNS, cpu_seconds, report, throwaway_plane, timed, with_children
from benchmarks.networks import networks
from tests.support.plane import Plane
from tests.support.tofu import Tofu

# The emulator slows down as a region fills, so each side has a new one for each size.
REGIONS = {20: ("us-west-1", "us-west-2"), 500: ("eu-west-1", "eu-west-2")}
PARTS = ("controller", "emulator", "kube-apiserver", "etcd")


def compare(plane: Plane, count: int) -> dict[str, float]:
    def cpu() -> list[float]:
        return [cpu_seconds(with_children(plane.process(part))) for part in PARTS]

    here, there = REGIONS[count]
    for region in (here, there):
        plane.aws("ec2", region).describe_vpcs()
    tofu = Tofu(plane.dir / f"tofu-{count}", plane.emulator_url, networks(count, there)[1])
    before = cpu()
    ours = timed(plane.apply, networks(count, here)[0], "--wait", "--timeout=30m")
    spent = {f"Our CPU: {part} (s)": b - a for part, a, b in zip(PARTS, before, cpu(), strict=True)}
    theirs = timed(tofu, "apply", "-auto-approve")
    return {"sailplane apply --wait (s)": ours, "tofu apply (s)": theirs, "Ratio": ours / theirs, **spent}


def one_run() -> dict[int, dict[str, float]]:
    with throwaway_plane() as plane:
        plane.sailplane(
            "up", "--emulate=aws", "--detach", "--poll-interval=1h", "-f", ROOT / "examples/network"
        )
        return {count: compare(plane, count) for count in REGIONS}


def run() -> None:
    runs = [one_run() for _ in range(RUNS)]
    for count in REGIONS:
        report(f"Creating {count} AWS resources", [each[count] for each in runs])
