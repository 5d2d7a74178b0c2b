"""Where the app is served, and which requests are meant for it."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from socket import gethostname

from workbench.core.errors import WorkbenchError

DEFAULT_PORT = 8501
_USUAL_PORTS = {"http": ":80", "https": ":443"}
_LOCAL = ("127.0.0.1", "localhost", "::1")
_EVERY_INTERFACE = ("0.0.0.0", "::")
_AUTHORITY = re.compile(r"(?:(?P<name>[\w.-]+)|\[(?P<ipv6>[0-9a-f:.]+)\])(?::\d{1,5})?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Site:
    host: str = "127.0.0.1"  # the address listened on
    port: int = DEFAULT_PORT
    public_url: str | None = None  # from `checked_url`

    @property
    def needs_invites(self) -> bool:
        return self.host not in _LOCAL or self.public_url is not None

    @property
    def url(self) -> str:
        """What visitors open."""
        name = self.host
        if name in _EVERY_INTERFACE:
            name = gethostname().lower()
        elif ":" in name:
            name = f"[{name}]"
        return self.public_url or f"http://{name}:{self.port}"

    def answers_to(self, host_header: str) -> bool:
        """Any other name could be one that a hostile site has pointed at this machine."""
        name = _name_in(host_header)
        if name and name in (*_LOCAL, self.host, _name_in(self.url)):
            return True
        return self.host in _EVERY_INTERFACE and _is_address(name)

    def is_own_origin(self, origin: str, host_header: str) -> bool:
        if origin == self.public_url:
            return True
        # The public name over plain HTTP, or on another port, is somebody else's page.
        is_public_name = self.public_url and _name_in(origin) == _name_in(self.public_url)
        if is_public_name and not origin.endswith(f":{self.port}"):
            return False
        return origin == f"http://{host_header.lower()}"


def checked_url(url: str) -> str:
    """The address in the form that browsers send as their origin."""
    scheme, _, authority = url.strip().lower().removesuffix("/").partition("://")
    if scheme not in _USUAL_PORTS or not _AUTHORITY.fullmatch(authority):
        raise WorkbenchError(
            f"{url!r} cannot be the app's address. Give a scheme and a host with no path, "
            "such as https://judge.example.com."
        )
    return f"{scheme}://{authority.removesuffix(_USUAL_PORTS[scheme])}"


def _name_in(address: str) -> str:
    """The host of an origin or a Host header; empty if it is malformed."""
    match = _AUTHORITY.fullmatch(address.lower().removeprefix("https://").removeprefix("http://"))
    if not match:
        return ""
    return match["name"] or match["ipv6"]


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
