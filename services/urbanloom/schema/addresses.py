"""Where a server listens."""

import ipaddress


def is_local(address: str) -> bool:
    """Whether only this machine can reach HOST:PORT or unix:PATH."""
    host = address.rpartition(":")[0]
    try:
        return (
            address.startswith("unix:")
            or host == "localhost"
            or ipaddress.ip_address(host.strip("[]")).is_loopback
        )
    except ValueError:
        return False
