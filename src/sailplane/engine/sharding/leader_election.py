"""Leader election. The elected replica announces `assignment.LEADER_SLOT` on its Lease, as it does any other slot."""


def elect_leader(candidates: list[str], incumbents: list[str]) -> str:
    """The first candidate by name. An incumbent keeps its role, since it may be running packages' processes."""
    return min(incumbents or candidates)
