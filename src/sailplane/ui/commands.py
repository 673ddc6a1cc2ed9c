"""The commands that the page offers to paste. They reach the same cluster as `sailplane ui`."""

import shlex
from dataclasses import dataclass

from sailplane.api.objects import Ref
from sailplane.kube.config import ClusterConfig


@dataclass(frozen=True, slots=True)
class Commands:
    kubectl_flags: tuple[str, ...] = ()
    sailplane_flags: tuple[str, ...] = ()

    @classmethod
    def for_cluster(cls, cluster: ClusterConfig) -> "Commands":
        """Name the cluster in full, since the shell that gets a command may have another one as its current."""
        if cluster.is_embedded:
            (kubeconfig,) = cluster.files
            return cls(("--kubeconfig", str(kubeconfig)), ("--dir", str(kubeconfig.parent)))
        # The flag takes one file, so several that $KUBECONFIG merges cannot be named.
        file = ("--kubeconfig", str(cluster.files[0])) if len(cluster.files) == 1 else ()
        flags = (*file, *(("--context", cluster.context) if cluster.context else ()))
        return cls(flags, flags)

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
