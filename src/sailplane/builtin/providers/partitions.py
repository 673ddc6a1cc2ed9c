"""Refuses to reduce a topic's partitions, for both provider-kafka and provider-confluent."""

from sailplane.sdk import Refused


def refuse_to_shrink(field: str, found: int, wanted: int) -> None:
    if wanted < found:
        raise Refused(
            f"spec.forProvider.{field} is {wanted}, but the topic has {found} partitions, and they never shrink. "
            f"Set it to {found} or more"
        )
