"""The certificate authority on the control node.

Its files and its certificates are those of troika-tls, so either can go on from the other. The work is
done here with the library that Ansible itself needs, because a control node need not run Linux.
"""

from __future__ import annotations

import contextlib
import fcntl
import ipaddress
import os
import re
import secrets
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus

from ansible.errors import AnsibleActionFail
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

AUTHORITY_DAYS = 3650
CLOCK_SKEW = timedelta(hours=1)


def now() -> datetime:
    return datetime.now(timezone.utc)


def end_of(certificate: x509.Certificate) -> datetime:
    return getattr(certificate, "not_valid_after_utc", None) or certificate.not_valid_after.replace(tzinfo=timezone.utc)


def certificates(text: str) -> list[x509.Certificate]:
    blocks = re.findall(r"(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", text)
    return [x509.load_pem_x509_certificate(block.encode()) for block in blocks]


def pem(certificate: x509.Certificate) -> str:
    return certificate.public_bytes(serialization.Encoding.PEM).decode()


def new_key() -> tuple[ec.EllipticCurvePrivateKey, str]:
    key = ec.generate_private_key(ec.SECP256R1())
    return key, key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()).decode()


def write(path: Path, text: str, mode: int) -> None:
    """Replaces a file in one step. Other users can at no time read more than mode allows."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(text)
        file.flush()
        os.fchmod(file.fileno(), mode)
        os.fsync(file.fileno())
    os.replace(file.name, path)


@contextlib.contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Makes the directory if need be. Ansible works on the hosts at once, and they take turns here."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def name_of(common: str, unit: str = "") -> x509.Name:
    parts = [(NameOID.ORGANIZATIONAL_UNIT_NAME, unit), (NameOID.COMMON_NAME, common)]
    return x509.Name([x509.NameAttribute(oid, value) for oid, value in parts if value])


def host_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def key_usage(*uses: str) -> x509.KeyUsage:
    known = "digital_signature content_commitment key_encipherment data_encipherment key_agreement key_cert_sign crl_sign encipher_only decipher_only"
    return x509.KeyUsage(**{use: use in uses for use in known.split()})


@dataclass
class Identity:
    """Whom a certificate is for."""

    subject: x509.Name
    names: list[x509.GeneralName]
    uses: list[x509.ObjectIdentifier]

    @classmethod
    def of_client(cls, queue_manager: str, client: str) -> Identity:
        return cls(name_of(client, f"clients of {queue_manager}"), [], [ExtendedKeyUsageOID.CLIENT_AUTH])

    @classmethod
    def of_instance(cls, queue_manager: str, instance: str, hosts: list[str]) -> Identity:
        names = [host_name(host) for host in hosts]
        if instance:
            names.append(x509.UniformResourceIdentifier(f"urn:troika:instance:{quote_plus(queue_manager)}:{quote_plus(instance)}"))
        return cls(name_of(instance or queue_manager, queue_manager), names, [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH])

    def is_in(self, certificate: x509.Certificate) -> bool:
        names = [name for e in certificate.extensions if isinstance(e.value, x509.SubjectAlternativeName) for name in e.value]
        return certificate.subject == self.subject and set(names) == set(self.names)


@dataclass
class Authority:
    certificate: x509.Certificate
    key: Any

    @classmethod
    def load(cls, stem: str, read: Callable[[str], str]) -> Authority | None:
        """Returns the authority in STEM.pem, if there is such a file."""
        if not os.path.exists(f"{stem}.pem"):
            return None
        text = read(f"{stem}.pem")
        key = re.search(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----", text)
        if not key or "ENCRYPTED" in key.group() or not certificates(text):
            raise AnsibleActionFail(f"{stem}.pem must hold an authority's certificate and its plain key, as troika-tls ca writes them.")
        return cls(certificates(text)[0], serialization.load_pem_private_key(key.group().encode(), None))

    @staticmethod
    def create(stem: str) -> None:
        """Makes STEM.pem and STEM.crt, unless another host's turn has."""
        with locked(Path(stem).parent):
            if os.path.exists(f"{stem}.pem"):
                return
            key, key_text = new_key()
            name = name_of(f"Troika CA {secrets.token_hex(3).upper()}")
            certificate = (
                begin(name, name, key.public_key(), now() + timedelta(days=AUTHORITY_DAYS))
                .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
                .add_extension(key_usage("key_cert_sign", "crl_sign"), critical=True)
                .sign(key, hashes.SHA256())
            )
            write(Path(f"{stem}.crt"), pem(certificate), 0o644)
            write(Path(f"{stem}.pem"), pem(certificate) + key_text, 0o600)

    def issue(self, identity: Identity, public_key: Any, days: int) -> x509.Certificate:
        end = min(now() + timedelta(days=days), end_of(self.certificate))
        if end <= now():
            name = self.certificate.subject.rfc4514_string()
            raise AnsibleActionFail(f"The authority {name} has expired: change it, as docs/operate/tls.md describes.")
        draft = (
            begin(identity.subject, self.certificate.subject, public_key, end)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(key_usage("digital_signature"), critical=True)
            .add_extension(x509.ExtendedKeyUsage(identity.uses), critical=False)
        )
        for extension in self.certificate.extensions:
            if isinstance(extension.value, x509.SubjectKeyIdentifier):
                draft = draft.add_extension(x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(extension.value), critical=False)
        if identity.names:
            draft = draft.add_extension(x509.SubjectAlternativeName(identity.names), critical=False)
        return draft.sign(self.key, hashes.SHA256())

    def has_served(self, identity: Identity, held: list[x509.Certificate], renew_days: int) -> bool:
        """Says that one of the certificates is the identity's, is ours, and lasts long enough or as long as we do."""
        needed = min(now() + timedelta(days=renew_days), end_of(self.certificate))
        return any(c.issuer == self.certificate.subject and identity.is_in(c) and end_of(c) >= needed for c in held)


def begin(subject: x509.Name, issuer: x509.Name, public_key: Any, end: datetime) -> x509.CertificateBuilder:
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(public_key)
        .serial_number(x509.random_serial_number())
        .not_valid_before(now() - CLOCK_SKEW)
        .not_valid_after(end)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public_key), critical=False)
    )
