"""The order of an XR's references, which saved renders are compared by."""

import pytest

from sailplane.api.composites import Composite, CompositeType, Scope
from sailplane.api.objects import GVK, Ref


@pytest.mark.parametrize(
    ("scope", "names"), [(Scope.NAMESPACED, ["door", "doorbell"]), (Scope.CLUSTER, ["doorbell", "door"])]
)
def test_a_namespace_counts_only_where_it_is_written(scope, names):
    xr = Composite({}, CompositeType(GVK.parse("garden.example.org/v1", "Shed"), scope, {}))
    refs = {Ref(GVK.parse("v1", "ConfigMap"), "team", name) for name in names}
    written = xr.resource_ref_changes(refs)["spec"]["crossplane"]["resourceRefs"]
    assert [each["name"] for each in written] == names
