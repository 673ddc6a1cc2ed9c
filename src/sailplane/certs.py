"""Certificates and keys, as PEM.

They carry the key identifiers and usages that strict verifiers (Python 3.13's among them) insist on.
"""

import ipaddress
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from sailplane import clock

LOOPBACK = ("localhost", "127.0.0.1", "::1")
LIFETIME = timedelta(days=3650)
RENEW_BEFORE = timedelta(days=365)
# A certificate is valid from a little before it is made, for peers whose clocks lag.
_CLOCK_SKEW = timedelta(hours=1)
_Key = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey


@dataclass(frozen=True)
class KeyPair:
    cert_pem: bytes
    key_pem: bytes = field(repr=False)


def self_signed(common_name: str) -> KeyPair:
    """A certificate for loopback that is its own authority, for client and server use."""
    return _certify(_name(common_name), None, LOOPBACK, LIFETIME)


def new_authority(common_name: str, lifetime: timedelta = LIFETIME) -> KeyPair:
    return _certify(_name(common_name), None, (), lifetime)


def new_rsa_authority(common_name: str) -> KeyPair:
    """A CA with an RSA key, the only type that Crossplane can read if the cluster is handed back to it."""
    return _certify(_name(common_name), None, (), LIFETIME, _as_pem(rsa.generate_private_key(65537, 2048)))


def issue(
    authority: KeyPair,
    common_name: str,
    *,
    groups: Sequence[str] = (),
    hosts: Sequence[str] = (),
    lifetime: timedelta = LIFETIME,
) -> KeyPair:
    """Issues a client certificate, also valid for serving `hosts`. To Kubernetes, `common_name` is the user name."""
    return _certify(_name(common_name, groups), authority, hosts, lifetime)


def is_fresh(pair: KeyPair, authority: KeyPair | None = None) -> bool:
    """Whether the certificate matches its key, is signed by `authority` (or itself), and is far from its expiry."""
    try:
        certificate = x509.load_pem_x509_certificate(pair.cert_pem)
        certificate.verify_directly_issued_by(x509.load_pem_x509_certificate((authority or pair).cert_pem))
        matches = _load_key(pair.key_pem).public_key() == certificate.public_key()
    except (ValueError, TypeError, InvalidSignature):
        return False
    expiry = certificate.not_valid_after_utc
    return matches and certificate.not_valid_before_utc <= clock.now() < expiry - RENEW_BEFORE


def new_key() -> bytes:
    return _as_pem(ec.generate_private_key(ec.SECP256R1()))


def _as_pem(key: _Key) -> bytes:
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption())


def _load_key(pem: bytes) -> _Key:
    """Our keys are elliptic-curve keys, except for a CA that is shared with Crossplane, which has an RSA key."""
    key = serialization.load_pem_private_key(pem, password=None)
    if not isinstance(key, _Key):
        raise ValueError("neither an elliptic-curve nor an RSA key")
    return key


def _name(common_name: str, groups: Sequence[str] = ()) -> x509.Name:
    organizations = [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group) for group in groups]
    return x509.Name([*organizations, x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _host(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _key_usage(signs_certificates: bool) -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=signs_certificates,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )


def _key_identifier(authority: KeyPair | None, signer: _Key) -> x509.AuthorityKeyIdentifier:
    """The key identifier from the CA's certificate. It is copied, since there are several ways to derive one."""
    for extension in x509.load_pem_x509_certificate(authority.cert_pem).extensions if authority else ():
        if isinstance(extension.value, x509.SubjectKeyIdentifier):
            return x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(extension.value)
    return x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())


def _name_of(authority: KeyPair) -> x509.Name:
    # Crossplane's CA has an invalid country code, which causes a warning.
    with warnings.catch_warnings(action="ignore"):
        return x509.load_pem_x509_certificate(authority.cert_pem).subject


def _certify(
    subject: x509.Name,
    authority: KeyPair | None,
    hosts: Sequence[str],
    lifetime: timedelta,
    key_pem: bytes = b"",
) -> KeyPair:
    key_pem = key_pem or new_key()
    key = _load_key(key_pem)
    signer = _load_key(authority.key_pem) if authority else key
    issuer = _name_of(authority) if authority else subject
    usages = [ExtendedKeyUsageOID.CLIENT_AUTH]
    if hosts or authority is None:
        usages.append(ExtendedKeyUsageOID.SERVER_AUTH)
    builder = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(clock.now() - _CLOCK_SKEW)
        .not_valid_after(clock.now() + lifetime)
        .add_extension(x509.BasicConstraints(ca=authority is None, path_length=None), critical=True)
        .add_extension(_key_usage(signs_certificates=authority is None), critical=True)
        .add_extension(x509.ExtendedKeyUsage(usages), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(_key_identifier(authority, signer), critical=False)
    )
    if hosts:
        builder = builder.add_extension(x509.SubjectAlternativeName(map(_host, hosts)), critical=False)
    return KeyPair(builder.sign(signer, hashes.SHA256()).public_bytes(serialization.Encoding.PEM), key_pem)
