"""Keeps webhooks and connectors away from the network that the server itself stands in."""

import ipaddress
import socket
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from citewell.errors import InvalidRequest

Resolver = Callable[[str, int], list[str]]

_GLOBAL_V6 = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Python releases before 2024 count part of this block as public.
_PROTOCOL_ASSIGNMENTS = ipaddress.ip_network("192.0.0.0/24")


class Target(NamedTuple):
    secure: bool
    host: str
    port: int
    path: str


def system_resolver(host: str, port: int) -> list[str]:
    return list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)))


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv4Address):
        return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS
    if address in _NAT64:
        return is_public(str(ipaddress.IPv4Address(address.packed[-4:])))
    return address in _GLOBAL_V6 and address.is_global and not address.sixtofour


class Guard:
    def __init__(
        self, allow_private: bool, resolve: Resolver = system_resolver, setting: str = "CITEWELL_WEBHOOK_ALLOW_PRIVATE"
    ) -> None:
        self.allow_private = allow_private
        self.way_out = f"For development, {setting}=true allows it."
        self._resolve = resolve

    def admit(self, url: str) -> None:
        """Refuses a URL when it is saved. Its name is checked again for each request, since DNS can change."""
        target = self.target(url)
        if not self.allow_private:
            self.addresses(target)

    def target(self, url: str) -> Target:
        try:
            parts = urlsplit(url)
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        except ValueError:
            raise InvalidRequest("url: its host or port is not valid.") from None
        if parts.scheme not in ("http", "https") or not host or port == 0 or " " in url or not url.isprintable():
            raise InvalidRequest("url: send a whole URL without spaces, such as https://example.com/path.")
        if parts.username is not None:
            raise InvalidRequest("url: leave out the user name and password, because a URL is shown and logged.")
        secure = parts.scheme == "https"
        if not secure and not self.allow_private:
            raise InvalidRequest(f"url: it must use HTTPS. {self.way_out}")
        path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        return Target(secure, host, port or (443 if secure else 80), quote(path, safe="%/?:@!$&'()*+,;=[]"))

    def addresses(self, target: Target) -> list[str]:
        """The only addresses that a request to it may connect to."""
        try:
            addresses = self._resolve(target.host, target.port)
        except OSError:
            addresses = []
        if not addresses:
            raise InvalidRequest(f"url: the name {target.host} does not resolve.")
        if not self.allow_private and not all(map(is_public, addresses)):
            raise InvalidRequest(f"url: {target.host} is not at a public address. {self.way_out}")
        return addresses
