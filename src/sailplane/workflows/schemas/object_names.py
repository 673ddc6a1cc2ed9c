"""The rules for names, namespaces and labels, which the API server applies although no schema states them."""

import re
from collections.abc import Iterator

from sailplane.api.objects import GVK, Obj, dig
from sailplane.formats.unknown import is_unknown

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_ENDS = "that start and end with a letter or digit"
_DNS_LABEL = _LABEL, 63, f"lower-case letters, digits and hyphens {_ENDS}"
_SUBDOMAIN = rf"{_LABEL}(?:\.{_LABEL})*", 253, f"lower-case letters, digits, hyphens and dots {_ENDS}"
_LABEL_VALUE = (
    r"[a-zA-Z0-9](?:[-\w.]*[a-zA-Z0-9])?",
    63,
    f"letters, digits, hyphens, underscores and dots {_ENDS}",
)
# Some of Kubernetes' own kinds, such as a ClusterRole, take nearly any name.
_LENIENT_KINDS = ("Event", "IPAddress", "PodDisruptionBudget")
_LENIENT_GROUPS = (
    "rbac.authorization.k8s.io",
    "certificates.k8s.io",
    "apiregistration.k8s.io",
    "coordination.k8s.io",
)


def faults_in_names(obj: Obj) -> Iterator[tuple[tuple[str, ...], str]]:
    """The path and the message of each fault."""
    gvk, labels = GVK.of(obj), dig(obj, "metadata", "labels")
    rules: dict[tuple[str, ...], tuple[str, int, str]] = {("namespace",): _DNS_LABEL}
    if gvk.kind not in _LENIENT_KINDS and gvk.group not in _LENIENT_GROUPS:
        rules["name",] = _DNS_LABEL if str(gvk) in ("Namespace", "Service") else _SUBDOMAIN
    rules |= {("labels", key): _LABEL_VALUE for key in (labels if isinstance(labels, dict) else ())}
    for path, (pattern, longest, allowed) in rules.items():
        value = dig(obj, "metadata", *path)
        if not (isinstance(value, str) and value) or is_unknown(value):
            continue
        field = f"metadata.labels[{path[1]}]" if path[1:] else f"metadata.{path[0]}"
        if len(value) > longest:
            yield ("metadata", *path), f"{field} has {len(value)} characters. Use at most {longest}."
        elif not re.fullmatch(pattern, value, re.ASCII):
            like = re.sub(r"[^a-z0-9]+", "-", value.lower()).strip("-")
            yield (
                ("metadata", *path),
                f"{field} is not valid. Use {allowed}{f', such as {like}' if like else ''}.",
            )
