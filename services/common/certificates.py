"""Make a server's credentials, and the part of them that robots get."""

import datetime
import ipaddress
import re
import secrets
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from epinav.core.errors import InputError
from epinav.rpc.transport import CERTIFICATE_FILE, KEY_FILE, TOKEN_FILE

_VALID = datetime.timedelta(days=3650)


def ensure_credentials(folder: Path, host: str) -> tuple[Path, Path]:
    """The server's folder and the robots'. Earlier ones are kept, since robots hold copies."""
    server, robot, name = folder / "server", folder / "robot", _general_name(host)
    if (server / CERTIFICATE_FILE).exists():
        _require_name(server / CERTIFICATE_FILE, name)
        return server, robot
    key = ec.generate_private_key(ec.SECP256R1())
    pem = serialization.Encoding.PEM
    shared = {
        TOKEN_FILE: f"{secrets.token_urlsafe(32)}\n".encode(),
        CERTIFICATE_FILE: _certify(key, name).public_bytes(pem),
    }
    private = {KEY_FILE: key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())}
    for place, files in ((robot, shared), (server, private | shared)):
        place.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file_name, content in files.items():
            (place / file_name).touch(0o600, exist_ok=False)
            (place / file_name).write_bytes(content)
    return server, robot


def _general_name(host: str) -> x509.GeneralName:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        if re.fullmatch(r"(\*\.)?[A-Za-z0-9._-]{1,253}", host):
            return x509.DNSName(host.lower())
    else:
        if not address.is_unspecified:
            return x509.IPAddress(address)
    raise InputError(f"give the name or IP address that robots reach this machine by, with no port; got {host!r}")


def _require_name(path: Path, name: x509.GeneralName) -> None:
    try:
        extensions = x509.load_pem_x509_certificate(path.read_bytes()).extensions
        names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (ValueError, x509.ExtensionNotFound):
        raise InputError(f"{path} is not a PEM certificate that names a host") from None
    if name not in list(names):
        raise InputError(f"{path} was not made for {name.value}: move {path.parents[1]} away to make new credentials")


def _certify(key: ec.EllipticCurvePrivateKey, name: x509.GeneralName) -> x509.Certificate:
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "epinav")])
    names = [name, x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    # Valid since 1970, because robots often boot with no idea of the date.
    first, last = datetime.datetime.fromtimestamp(0, datetime.UTC), datetime.datetime.now(datetime.UTC) + _VALID
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number(), first, last)
    return builder.add_extension(x509.SubjectAlternativeName(names), critical=False).sign(key, hashes.SHA256())
