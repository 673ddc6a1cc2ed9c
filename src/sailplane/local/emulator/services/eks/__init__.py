"""What a platform needs of EKS and moto lacks: add-ons, access entries, pod identity, upgrades and most settings."""

from sailplane.local.emulator.patching import add_actions
from sailplane.local.emulator.services.eks import access, addons, clusters, nodegroups, pod_identity, tags


def patch() -> None:
    from moto.eks import urls
    from moto.eks.responses import EKSResponse

    for module in (access, addons, clusters, nodegroups, pod_identity, tags):
        add_actions(EKSResponse, *module.ACTIONS)
    # These URL patterns only route a call to EKS, which then finds the action in botocore's model.
    paths = ("/addons/(?P<rest>.+)", "/clusters/(?P<rest>.+)")
    urls.url_paths.update({f"{{0}}{path}$": urls.response.dispatch for path in paths})
