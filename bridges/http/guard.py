"""Decides which addresses an agent may have Leadline connect to."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_METADATA_NAMES = frozenset({"metadata", "metadata.google.internal", "metadata.goog", "instance-data"})
# Cloud metadata services that are not in the link-local range.
_METADATA = frozenset(map(ip_address, ("100.100.100.200", "168.63.129.16", "192.0.0.192")))
_METADATA_V6 = (ip_network("fd00:ec2::/32"), ip_network("fd20:ce::/32"))
_CARRYING_IPV4 = (ip_network("64:ff9b::/96"), ip_network("::/96"))


class RefusedError(Exception):
    """Leadline will not connect there."""


def refusal(address: str, *, allow_private: bool) -> str | None:
    """Returns why this IP address may not be reached, or None if it may."""
    ip = _unwrapped(ip_address(address.partition("%")[0]))
    if ip.is_link_local or ip in _METADATA or any(ip in network for network in _METADATA_V6):
        return "a link-local or cloud metadata address"
    if ip.is_multicast:
        return "a multicast address"
    if not allow_private and not ip.is_global:
        return "a private address, and urls.allowPrivate is off"
    return None


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(ip, IPv4Address) or ip.is_loopback:
        return ip
    if any(ip in network for network in _CARRYING_IPV4):
        return IPv4Address(int(ip) & 0xFFFFFFFF)
    return ip.ipv4_mapped or ip.sixtofour or ip


def permitted_addresses(host: str, *, allow_private: bool) -> list[str]:
    """Returns the host's IP addresses. Connect to these, since the name may resolve differently next time."""
    if host.lower().rstrip(".") in _METADATA_NAMES:
        raise RefusedError(f"{host} is a cloud metadata address")
    addresses = list(dict.fromkeys(str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))
    for address in addresses:
        if reason := refusal(address, allow_private=allow_private):
            raise RefusedError(f"{host} is {reason}")
    return addresses


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or host == "0.0.0.0"
    except ValueError:
        return host == "localhost"
