from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.terraform.catalog.conversion import convert
from tests.support import objects as k

GROUP = "ec2.aws.upbound.io"


def test_a_single_block_is_a_list_in_the_old_version_and_an_object_in_the_new():
    kind = catalog.find(GROUP, "Instance")
    parameters = {"rootBlockDevice": [{"volumeSize": 8}], "creditSpecification": [], "ami": "a"}
    old = k.make(f"{GROUP}/v1beta1", "Instance", "a", spec={"forProvider": parameters})
    new = convert(old, f"{GROUP}/v1beta2", kind)
    assert new["spec"]["forProvider"] == {"rootBlockDevice": {"volumeSize": 8}, "ami": "a"}
    assert convert(new, f"{GROUP}/v1beta1", kind) == old
