"""What both ends of a connection agree on."""

from pathlib import Path

from epinav.core.errors import InputError

PORTS = {"perception": 7451, "filter": 7452, "planner": 7453, "costmap": 7454, "sim_bridge": 7455}
MAX_MESSAGE_BYTES = 32 << 20
CERTIFICATE_FILE, KEY_FILE, TOKEN_FILE = "certificate.pem", "key.pem", "token"
_SHORTEST_TOKEN = 16


def read_token(folder: Path) -> str:
    path = folder / TOKEN_FILE
    if not (path.is_file() and (folder / CERTIFICATE_FILE).is_file()):
        raise InputError(
            f"{folder} must hold {CERTIFICATE_FILE} and {TOKEN_FILE}, as credentials/server and credentials/robot do"
        )
    token = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    if len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        raise InputError(f"{path} must hold one line of {_SHORTEST_TOKEN} or more ASCII characters")
    return token
