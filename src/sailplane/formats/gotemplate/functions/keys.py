"""Sprig's functions for passwords, keys and certificates. Their code is in `cryptography`, imported on first use."""

from typing import Any

from sailplane.formats.gotemplate.values import Callee


def _later(signature: str, name: str) -> Callee:
    def call(*arguments: Any) -> Any:
        from sailplane.formats.gotemplate.functions import cryptography

        return getattr(cryptography, name)(*arguments)

    return Callee(signature, call, is_slow=True)


FUNCTIONS = {
    "bcrypt": _later("s", "hashed"),
    "htpasswd": _later("ss", "htpasswd"),
    "derivePassword": _later("issss", "derived_password"),
    "encryptAES": _later("ss", "encrypted"),
    "decryptAES": _later("ss", "decrypted"),
    "genPrivateKey": _later("s", "private_key"),
    "buildCustomCert": _later("ss", "custom_certificate"),
    "genCA": _later("si", "authority"),
    "genCAWithKey": _later("sis", "authority"),
    "genSelfSignedCert": _later("saai", "self_signed"),
    "genSelfSignedCertWithKey": _later("saais", "self_signed"),
    "genSignedCert": _later("saaia", "signed"),
    "genSignedCertWithKey": _later("saaias", "signed"),
}
