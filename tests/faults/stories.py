"""What a run's users do, as a function of its seed alone.

A run has four things: a network (a claim or an XR, which composes a VPC and subnets), a VPC, whose name the cloud
chooses, a parameter, which has a chosen name and a secret value, and a store (an XR with a Composition of its own,
which composes two log groups that hold data). Each is made, edited, deleted and made again.

On GCP and Azure, one thing whose ID the cloud chooses takes the place of the VPC and the parameter (see kits.py).
"""

import random
from dataclasses import dataclass, replace

MOST_SUBNETS = 2


@dataclass(frozen=True)
class Wish:
    note: str
    size: int = 0
    is_broken: bool = False
    """The network's pipeline fails, which must leave its resources as they are."""
    is_renamed: bool = False
    """The store's Composition calls its resources by their other names."""
    drops_by: str = ""
    """What makes the store's pipeline drop its second group: `composition` or `configmap`."""
    approves: bool = False
    """The user approves the deletion of the dropped group."""


@dataclass(frozen=True)
class Step:
    wish: Wish | None
    """The state that the user asks for. None deletes the thing."""
    once_settled: bool
    """Whether the user first waits, up to a timeout, for the previous step to take effect."""
    pause: float


@dataclass(frozen=True)
class Thing:
    name: str
    form: str
    """claim, composite, vpc, orphan, parameter, secret version, role assignment or store."""
    propagation: str
    steps: tuple[Step, ...]
    cloud: str = "aws"

    @property
    def has_secret(self):
        return self.form in ("parameter", "secret version")

    @property
    def is_network(self):
        return self.form in ("claim", "composite")

    @property
    def last_wish(self):
        return self.steps[-1].wish

    def resources(self, wish):
        """The names of the cloud resources that `wish` asks for."""
        return {self.name, *(f"{self.name}-{n}" for n in range(wish.size))} if wish else set()


def things_of(seed, cloud="aws"):
    if cloud == "aws":
        return _aws_things(seed)
    network, vpc, _, store = _aws_things(seed)
    # Neither kind can be edited, so the note stays the same.
    steps = tuple(replace(step, wish=step.wish and Wish("n0")) for step in vpc.steps)
    form = "secret version" if cloud == "gcp" else "role assignment"
    minted = replace(vpc, name=f"s{seed}-id", form=form, steps=steps)
    return [replace(thing, cloud=cloud) for thing in (network, minted, store)]


def churn_of(seed, cloud="aws"):
    """One parameter that is applied and soon deleted, four times, so that a stale cache shows its predecessor."""
    choose, steps = random.Random(seed), []
    for number in range(4):
        steps.append(Step(Wish(f"n{number}"), True, choose.random()))
        steps.append(Step(None, number % 2 == 0, choose.uniform(0.2, 3)))
    return [Thing(f"s{seed}-word", "parameter", "Foreground", tuple(steps), cloud)]


def _aws_things(seed):
    choose = random.Random(seed)
    forms = {
        "net": choose.choice(["claim", "composite"]),
        "vpc": choose.choice(["vpc", "vpc", "vpc", "orphan"]),
        "word": "parameter",
    }
    things = [
        Thing(
            f"s{seed}-{name}",
            form,
            choose.choice(["Background", "Background", "Foreground"]),
            tuple(_steps(choose, is_network=name == "net")),
        )
        for name, form in forms.items()
    ]
    propagation = choose.choice(["Background", "Foreground"])
    return [*things, Thing(f"s{seed}-store", "store", propagation, tuple(_store_steps(choose)))]


def _store_steps(choose):
    wish = Wish("n0", 1)
    yield Step(wish, False, choose.uniform(0, 1))
    for number in range(1, choose.randint(3, 4)):
        wish = Wish(f"n{number}", 1, is_renamed=wish.is_renamed)
        match choose.choice(["rename", "rename", "composition", "configmap", "configmap", "delete"]):
            case "rename":
                wish = replace(wish, is_renamed=not wish.is_renamed)
            case "delete":
                yield Step(None, True, choose.uniform(0, 1))
            case cause:
                yield Step(replace(wish, drops_by=cause, approves=choose.random() < 0.3), True, 0)
        yield Step(wish, choose.random() < 0.8, choose.uniform(0, 3))


def _steps(choose, is_network):
    wish = None
    for number in range(choose.randint(2, 4)):
        fresh = Wish(f"n{number}", choose.randint(0, MOST_SUBNETS) if is_network else 0)
        deed = choose.choice(["edit", "delete", "break" if is_network else "delete"]) if wish else "edit"
        if deed == "break":
            yield Step(replace(wish, is_broken=True), True, choose.uniform(0, 1))
        wish = None if deed == "delete" else fresh
        pause = choose.uniform(2, 4) if deed == "break" else choose.uniform(0, 3)
        yield Step(wish, bool(number) and deed != "break" and choose.random() < 0.6, pause)
