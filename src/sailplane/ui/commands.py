"""The commands that the page offers to paste. They reach the same cluster as `sailplane ui`."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from sailplane.api.objects import Ref


@dataclass(frozen=True, slots=True)
class Commands:
    kubectl_flags: tuple[str, ...] = ()
    sailplane_flags: tuple[str, ...] = ()

    @classmethod
    def for_flags(cls, kubeconfig: Path | None, context: str | None, folder: Path | None) -> "Commands":
        """Repeat the flags with which the user chose the cluster. A path becomes absolute, for use in any folder."""
        shared = ("--kubeconfig", str(kubeconfig.absolute())) if kubeconfig else ()
        flags = (*shared, *(("--context", context) if context else ()))
        return cls(flags, (*flags, *(("--dir", str(folder.absolute())) if folder else ())))

    def annotate(self, ref: Ref, annotation: str, value: str) -> str:
        where = ("-n", ref.namespace) if ref.namespace else ()
        subject = f"{str(ref.gvk).lower()}/{ref.name}"
        return shlex.join(
            (
                "kubectl",
                "annotate",
                "--overwrite",
                subject,
                *where,
                f"{annotation}={value}",
                *self.kubectl_flags,
            )
        )

    def sailplane(self, *arguments: str) -> str:
        return shlex.join(("sailplane", *arguments, *self.sailplane_flags))
