"""Where a server listens."""

import ipaddress


def is_local(address: str) -> bool:
    """Whether only this machine can reach HOST:PORT or unix:PATH."""
    host = address.rpartition(":")[0]
    if address.startswith("unix:") or host == "localhost":
        return True
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
