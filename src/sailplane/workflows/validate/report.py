"""What `sailplane validate` found, as lines of text and as data."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from sailplane.api.objects import Key, Obj
from sailplane.formats.text import folded, some_of
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.mirrors import mirror_hint
from sailplane.workflows.validate.findings import Finding


@dataclass(frozen=True, slots=True)
class Verdict:
    manifest: Manifest
    findings: list[Finding]
    has_schema: bool = True

    @property
    def errors(self) -> list[Finding]:
        return [each for each in self.findings if each.is_error]

    @property
    def status(self) -> Literal["valid", "invalid", "missingSchema"]:
        return "missingSchema" if not self.has_schema else "invalid" if self.errors else "valid"


@dataclass(slots=True)
class Report:
    findings: list[Finding] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)
    """The folders of the embedded functions in which nothing is wrong."""
    passed_over: dict[str, str] = field(default_factory=dict)
    """What each file or folder is that was not checked."""
    uncached: list[str] = field(default_factory=list)
    """The packages that may define the kinds without a schema, and have not been pulled."""
    only_read: list[str] = field(default_factory=list)
    """The files that were given as definitions, and hold none."""

    @property
    def errors(self) -> int:
        return sum(each.is_error for each in self.findings)

    @property
    def valid(self) -> list[str]:
        return [each.manifest.title for each in self.verdicts if each.status == "valid"] + self.functions

    @property
    def without_schema(self) -> list[str]:
        return [each.manifest.title for each in self.verdicts if not each.has_schema]

    def lines(self, *, only_findings: bool) -> Iterator[str]:
        if not only_findings:
            yield from (f"{each} is valid" for each in self.valid)
            yield from summed_up(self.passed_over)
        yield from self._unchecked()
        yield from (folded(str(each)) for each in self.findings)
        yield (
            f"Valid: {len(self.valid)}. Without a schema: {len(self.without_schema)}. "
            f"Errors: {self.errors}. Warnings: {len(self.findings) - self.errors}."
        ) + (f" Passed over: {len(self.passed_over)}." if self.passed_over else "")

    def _unchecked(self) -> Iterator[str]:
        counts = Counter(
            str(each.manifest.gvk) for each in self.verdicts if not (each.has_schema or each.findings)
        )
        if counts:
            kinds = ", ".join(f"{kind} ({count})" for kind, count in sorted(counts.items()))
            yield f"Not checked, for want of a schema: {kinds}"
        if self.only_read:
            yield (
                f"Not checked, since the first of two paths only gives definitions: {some_of(self.only_read)}. "
                "To check both, join them with a comma."
            )
        if self.uncached:
            yield f"Not in the cache: {some_of(self.uncached)}. To check their kinds, pass --update-cache."
        hints = (mirror_hint(each.partition(" ")[0]) for each in self.uncached)
        yield from (f"{each}." for each in dict.fromkeys(filter(None, hints)))

    def data(self) -> Obj:
        """The keys `summary` and `resources` are those of Crossplane's command."""
        counts = Counter(each.status for each in self.verdicts)
        return {
            "findings": msgspec.to_builtins(self.findings),
            "valid": self.valid,
            "withoutSchema": self.without_schema,
            "passedOver": [{"file": file, "reason": reason} for file, reason in self.passed_over.items()],
            "notCached": self.uncached,
            "summary": {
                "total": len(self.verdicts),
                "valid": counts["valid"],
                "invalid": counts["invalid"],
                "missingSchemas": counts["missingSchema"],
            },
            "resources": [_resource(each) for each in self.verdicts],
        }


def summed_up(passed_over: dict[str, str]) -> Iterator[str]:
    for reason in sorted(set(passed_over.values())):
        yield f"Passed over, as {reason}: {some_of(file for file, each in passed_over.items() if each == reason)}"


def _resource(verdict: Verdict) -> Obj:
    obj, key = verdict.manifest.obj, Key.of(verdict.manifest.obj)
    errors = [
        {"type": each.type} | ({"field": each.field} if each.field else {}) | {"message": each.message}
        for each in verdict.errors
        if verdict.has_schema
    ]
    optional = {"namespace": key.namespace, "status": verdict.status, "errors": errors}
    header = {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "name": key.name}
    return header | {name: value for name, value in optional.items() if value}
