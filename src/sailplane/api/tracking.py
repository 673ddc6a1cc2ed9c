"""Labels and annotations that describe one object, and so must not be copied to the objects that it creates.

A GitOps tool that finds its tracking label on an object that is not in git prunes that object.
"""

import re
from collections.abc import Mapping

_GITOPS = re.compile(r"([\w.-]+\.)?(argoproj\.io|fluxcd\.io|helm\.sh|k14s\.io|kyverno\.io)/.+")
_OWN = re.compile(
    r"([\w.-]+\.)?(kubernetes\.io|k8s\.io|sailplane\.dev|usage\.crossplane\.io|velero\.io)/.+"
    r"|crossplane\.io/(composite|composition-resource-name|in-use)"
)


def is_tracking(key: str) -> bool:
    return bool(_GITOPS.fullmatch(key))


def inheritable(entries: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in entries.items() if not (is_tracking(key) or _OWN.fullmatch(key))}
