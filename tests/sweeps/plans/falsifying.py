"""Wrong plans that are made from a right one. A comparison that accepts one of them proves nothing."""

from tests.sweeps.plans.oracle import LATER, is_uncertain

_MOST = 3
"""How many of a plan's changes are falsified. Each wrong plan costs a whole comparison."""


def falsified(plan, comparison):
    """Yields what is wrong with each plan, and the plan."""

    def having(changes):
        return plan | {"changes": changes}

    changes = [each for each in plan["changes"] if each["action"] not in ("none", "blocked")]
    changes = [each for each in changes if not is_uncertain(each)]
    for change in changes[:: len(changes) // _MOST + 1]:
        others, title = (
            [each for each in plan["changes"] if each is not change],
            f"{change['kind']} {change['name']}",
        )
        yield f"leaves out {title}", having(others)
        yield (
            f"has another action for {title}",
            having([*others, change | {"action": _other(change["action"])}]),
        )
        if change["action"] == "update" and (fields := change["fields"]):
            wrong = fields[0] | {"after": "something else"}
            yield (
                f"has a wrong value for {title}",
                having([*others, change | {"fields": [wrong, *fields[1:]]}]),
            )
            if LATER not in str(fields) and not change["drift"]:
                yield f"leaves out the fields of {title}", having([*others, change | {"fields": []}])
    quiet = next(each for each in comparison.outcomes() if not (each.actions() or each.failure))
    kind, name = quiet.key
    made_up = {
        "action": "delete",
        "kind": kind,
        "name": name,
        "parent": "",
        "inCloud": False,
        "approvals": [],
    }
    yield f"deletes {kind} {name}", having([*plan["changes"], made_up | {"fields": []}])
    yield "is incomplete", plan | {"unknown": [*plan["unknown"], {"subject": f"{kind} {name}", "reason": ""}]}


def _other(action):
    return "delete" if action == "update" else "update"
