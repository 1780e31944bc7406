"""A server's certificate, key and token."""

import hmac
import ssl
from pathlib import Path

import grpc

from epinav.core.errors import InputError
from epinav.rpc.transport import CERTIFICATE_FILE, KEY_FILE, read_token


class Access:
    def __init__(self, folder: Path) -> None:
        self._expected = f"Bearer {read_token(folder)}".encode()
        certificate, key = folder / CERTIFICATE_FILE, folder / KEY_FILE
        self.for_grpc = grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
        self.for_http = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            self.for_http.load_cert_chain(certificate, key, password="")
        except ssl.SSLError:
            raise InputError(f"{certificate} and {key} must be a PEM certificate and its unencrypted key") from None

    def allows(self, authorization: str) -> bool:
        return hmac.compare_digest(authorization.encode(), self._expected)
