"""Tells whether a cluster, or a secret value, is the one that was planned, without the file giving either away."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sailplane.api.errors import Forbidden, NotFound
from sailplane.api.objects import NAMESPACE, uid_of
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.workflows.plan.saved.file import MOST_DIGESTS, Digest, canonical

_SYSTEM_NAMESPACE = "kube-system"
_COST = 2**15


async def cluster_uid(client: Client) -> str:
    """Kubernetes has no ID of a cluster. By custom, that of a namespace which cannot be deleted stands in."""
    try:
        return uid_of(await client.get(NAMESPACE, _SYSTEM_NAMESPACE, ""))
    except (Forbidden, NotFound) as error:
        raise SailplaneError(
            f"a saved plan knows its cluster by the namespace {_SYSTEM_NAMESPACE}, so it needs the right to get that: "
            f"{error}"
        ) from None


def identity_of(uid: str) -> str:
    return hashlib.sha256(uid.encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Hasher:
    """Hashes with scrypt, since a password can be guessed from a fast hash.

    The cluster's UID is part of the salt and is not in the file, so someone who has only the file cannot guess at all.
    """

    salt: str
    cluster_uid: str = field(repr=False)

    def digests(self, values: Mapping[str, Any]) -> list[Digest]:
        """One for each subject, so that a refusal can name it. Many subjects share a few, as each takes 0.1 s."""
        subjects = sorted(values)
        groups = filter(None, (subjects[start::MOST_DIGESTS] for start in range(MOST_DIGESTS)))
        return [Digest(group, self._hash(group, values)) for group in groups]

    def mismatches(self, digests: Sequence[Digest], values: Mapping[str, Any]) -> list[list[str]]:
        """The groups of subjects in which at least one has other values now."""
        known = {subject for each in digests for subject in each.subjects}
        changed = [each.subjects for each in digests if each.scrypt != self._hash(each.subjects, values)]
        return [*changed, *([subject] for subject in values if subject not in known)]

    def _hash(self, subjects: Sequence[str], values: Mapping[str, Any]) -> str:
        data, salt = (
            canonical([values.get(each) for each in subjects]),
            f"{self.salt}{self.cluster_uid}".encode(),
        )
        return hashlib.scrypt(data, salt=salt, n=_COST, r=8, p=1, maxmem=2**26, dklen=32).hex()
