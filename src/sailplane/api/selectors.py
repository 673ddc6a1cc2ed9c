"""Kubernetes' label selectors."""

from collections.abc import Mapping

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError


def selects(selector: Obj, labels: Mapping[str, str]) -> bool:
    if not (selector.get("matchLabels") or {}).items() <= labels.items():
        return False
    return all(_holds(test, labels) for test in selector.get("matchExpressions") or ())


def describe(labels: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(labels.items()))


def _holds(test: Obj, labels: Mapping[str, str]) -> bool:
    match test["operator"]:
        case "In" | "NotIn":
            return (labels.get(test["key"]) in (test.get("values") or ())) is (test["operator"] == "In")
        case "Exists" | "DoesNotExist":
            return (test["key"] in labels) is (test["operator"] == "Exists")
    raise SailplaneError(
        f"A selector has the operator {test['operator']}. Use In, NotIn, Exists or DoesNotExist."
    )
