"""An HTTP CONNECT proxy, as a user names it. Its password appears in no message."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes

from comine.errors import InputError
from comine.transport.identity import is_address

# The credentials end at the last @, so that a password may hold one. They do not begin with another scheme.
_URL = re.compile(r"(?:http://)?(?:(?!\w+://)(?P<credentials>.*)@)?(?P<address>[^@/]*)/?", re.IGNORECASE)


@dataclass(frozen=True)
class Proxy:
    address: str
    headers: dict[str, str] = field(repr=False)  # of the CONNECT request

    @staticmethod
    def parse(text: str) -> "Proxy":
        match = _URL.fullmatch(text.strip())
        if not match or not is_address(match["address"]):
            raise InputError("a proxy is http://HOST:PORT, or http://USER:PASSWORD@HOST:PORT")
        headers = {}
        if match["credentials"]:  # RFC 7617
            token = base64.b64encode(unquote_to_bytes(match["credentials"])).decode()
            headers["Proxy-Authorization"] = f"Basic {token}"
        return Proxy(match["address"], headers)
