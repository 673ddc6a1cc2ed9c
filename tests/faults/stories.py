"""What a run's users do, as a function of its seed alone.

A run has three things: a network (a claim or an XR, which composes a VPC and subnets), a VPC, whose name the cloud
chooses, and a parameter, which has a chosen name and a secret value. Each is made, edited, deleted and made again.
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


@dataclass(frozen=True)
class Step:
    wish: Wish | None
    """None deletes the thing."""
    once_settled: bool
    """Whether the user first waits, within limits, for the last step to show."""
    pause: float


@dataclass(frozen=True)
class Thing:
    name: str
    form: str
    """claim, composite, vpc, orphan or parameter."""
    propagation: str
    steps: tuple[Step, ...]

    @property
    def is_network(self):
        return self.form in ("claim", "composite")

    @property
    def last_wish(self):
        return self.steps[-1].wish

    def resources(self, wish):
        """The names that `wish` gives resources in the cloud."""
        return {self.name, *(f"{self.name}-{n}" for n in range(wish.size))} if wish else set()


def things_of(seed):
    choose = random.Random(seed)
    forms = {
        "net": choose.choice(["claim", "composite"]),
        "vpc": choose.choice(["vpc", "vpc", "vpc", "orphan"]),
        "word": "parameter",
    }
    return [
        Thing(
            f"s{seed}-{name}",
            form,
            choose.choice(["Background", "Background", "Foreground"]),
            tuple(_steps(choose, is_network=name == "net")),
        )
        for name, form in forms.items()
    ]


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
