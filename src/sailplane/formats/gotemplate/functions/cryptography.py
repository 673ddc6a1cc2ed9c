"""The implementations of the functions that `keys` lists, in a module of their own since they are slow to import."""

import base64
import hashlib
import hmac
import ipaddress
import secrets
from datetime import timedelta
from typing import Any

import bcrypt
from cryptography import x509
from cryptography.hazmat.primitives import hashes, padding, serialization
from cryptography.hazmat.primitives.asymmetric import dsa, ec, ed25519, rsa
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from sailplane import clock
from sailplane.errors import SailplaneError
from sailplane.formats.gotemplate.values import Tolerated
from sailplane.formats.goverbs import Struct

# derivePassword is the Master Password algorithm, version 3. Each letter of a shape names a class of characters.
_SITE = b"com.lyndir.masterpassword"
_SHAPES = {
    "maximum": "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
    "long": "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno "
    "CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv "
    "CvccCvccnoCvcv CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc "
    "CvccCvcvCvccno",
    "medium": "CvcnoCvc CvcCvcno",
    "short": "Cvcn",
    "basic": "aaanaaan aannaaan aaannaaa",
    "pin": "nnnn",
}
_CLASSES = {
    "C": "BCDFGHJKLMNPQRSTVWXYZ",
    "v": "aeiou",
    "c": "bcdfghjklmnpqrstvwxyz",
    "a": "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
    "n": "0123456789",
    "o": "@&%?,=[]_:-+*$#!'^~;()/.",
    "x": "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
}


def hashed(password: str) -> str:
    if len(password.encode()) > 72:
        words, detail = "failed to encrypt string with bcrypt:", "bcrypt: password length exceeds 72 bytes"
        raise Tolerated.as_text("the password is longer than 72 bytes", words, detail)
    return bcrypt.hashpw(password.encode(), bcrypt.gensalt(10, b"2a")).decode()


def htpasswd(user: str, password: str) -> str:
    if ":" in user:
        raise Tolerated.as_text("the user's name holds a colon", "invalid username:", user)
    return f"{user}:{hashed(password)}"


def derived_password(counter: int, kind: str, password: str, user: str, site: str) -> str:
    def labelled(text: str) -> bytes:
        return _SITE + len(text.encode()).to_bytes(4) + text.encode()

    if kind not in _SHAPES:
        raise Tolerated.as_text(
            f"the kind is none of {', '.join(_SHAPES)}", "cannot find password template", kind
        )
    key = hashlib.scrypt(password.encode(), salt=labelled(user), n=32768, r=8, p=2, maxmem=2**26)
    seed, shapes = hmac.digest(key, labelled(site) + counter.to_bytes(4), "sha256"), _SHAPES[kind].split()
    shape = shapes[seed[0] % len(shapes)]
    return "".join(
        _CLASSES[each][byte % len(_CLASSES[each])] for each, byte in zip(shape, seed[1:], strict=False)
    )


def _cipher(password: str, start: bytes) -> Cipher[modes.CBC]:
    return Cipher(algorithms.AES(password.encode().ljust(32, b"\0")[:32]), modes.CBC(start))


def encrypted(password: str, text: str) -> str:
    start, padder = secrets.token_bytes(16), padding.PKCS7(128).padder()
    data = _cipher(password, start).encryptor().update(padder.update(text.encode()) + padder.finalize())
    return base64.b64encode(start + data).decode() if text else ""


def decrypted(password: str, text: str) -> str:
    if not (data := base64.b64decode(text)):
        return ""
    padded = _cipher(password, data[:16]).decryptor().update(data[16:])
    return padded[: -padded[-1]].decode(errors="replace")


def private_key(kind: str) -> str:
    match kind:
        case "" | "rsa":
            return _pem(rsa.generate_private_key(65537, 4096))
        case "ecdsa":
            return _pem(ec.generate_private_key(ec.SECP256R1()))
        case "ed25519":
            return _pem(ed25519.Ed25519PrivateKey.generate())
        case "dsa":
            return _pem(dsa.generate_private_key(2048))
    raise Tolerated.as_text("the kind is none of rsa, dsa, ecdsa and ed25519", "Unknown type", kind)


def _load_key(pem: str) -> Any:
    return serialization.load_pem_private_key(pem.encode(), None)


def _pem(key: Any) -> str:
    formats = serialization.PrivateFormat
    form = formats.PKCS8 if isinstance(key, ed25519.Ed25519PrivateKey) else formats.TraditionalOpenSSL
    return str(key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode())


def _pair(certificate: str, key: str) -> Struct:
    members = {"Cert": certificate, "Key": key}
    return Struct("sprig.certificate", f"{{{certificate} {key}}}", members, members)


def custom_certificate(certificate: str, key: str) -> Struct:
    x509.load_pem_x509_certificate(base64.b64decode(certificate))
    return _pair(base64.b64decode(certificate).decode(), base64.b64decode(key).decode())


def authority(name: str, days: int, key: str = "") -> Struct:
    return _certify(name, [], days, key, None, is_authority=True)


def self_signed(name: str, addresses: Any, hosts: Any, days: int, key: str = "") -> Struct:
    return signed(name, addresses, hosts, days, None, key)


def signed(name: str, addresses: Any, hosts: Any, days: int, issuer: Any, key: str = "") -> Struct:
    if not isinstance(issuer, Struct | None):
        raise SailplaneError("its authority must come from genCA or buildCustomCert")
    others = [
        *(x509.IPAddress(ipaddress.ip_address(each)) for each in addresses or ()),
        *map(x509.DNSName, hosts or ()),
    ]
    return _certify(name, others, days, key, issuer, is_authority=False)


def _certify(
    name: str, others: list[Any], days: int, pem: str, issuer: Struct | None, is_authority: bool
) -> Struct:
    key = _load_key(pem) if pem else rsa.generate_private_key(65537, 2048)
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
    signer = _load_key(issuer.members["Key"]) if issuer else key
    above = x509.load_pem_x509_certificate(issuer.members["Cert"].encode()).subject if issuer else subject
    usage = x509.KeyUsage(True, False, True, False, False, is_authority, False, False, False)
    purposes = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    builder = (
        x509.CertificateBuilder(above, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(clock.now())
        .not_valid_after(clock.now() + timedelta(days=days))
        .add_extension(usage, critical=True)
        .add_extension(x509.BasicConstraints(is_authority, None), critical=True)
        .add_extension(x509.ExtendedKeyUsage(purposes), critical=False)
    )
    if others:
        builder = builder.add_extension(x509.SubjectAlternativeName(others), critical=False)
    digest = None if isinstance(signer, ed25519.Ed25519PrivateKey) else hashes.SHA256()
    return _pair(builder.sign(signer, digest).public_bytes(serialization.Encoding.PEM).decode(), _pem(key))
