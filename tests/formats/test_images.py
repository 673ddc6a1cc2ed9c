import pytest

from sailplane.errors import SailplaneError
from sailplane.formats.images import Image, parse_image

DIGEST = "sha256:" + "a" * 64


@pytest.mark.parametrize(
    "image",
    [
        Image("xpkg.upbound.io", "upbound/provider-aws-ec2", "v1.2.0"),
        Image("", "crossplane-contrib/function-kcl"),
        Image("", "name", "5000"),
        Image("localhost:5000", "a/b", "v1", DIGEST),
        Image("[::1]:5000", "a", "", DIGEST),
    ],
)
def test_round_trip(image):
    assert parse_image(str(image)) == image


@pytest.mark.parametrize("text", ["", "a/B", "a:", "a//b", "a@sha256:1", "https://a.example/b", "a b"])
def test_invalid(text):
    with pytest.raises(SailplaneError, match="not an image reference"):
        parse_image(text)
