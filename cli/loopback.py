"""Keeping requests for this machine away from a proxy. Prefect's client would send them there, with the password."""

import os
import sys
from importlib.util import find_spec
from urllib.request import getproxies

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def bypass_proxy() -> None:
    """Change the environment, so that it holds for every library and every child process."""
    proxies = getproxies()
    if not proxies or proxies.get("no") == "*":
        return
    exempt = [host.strip() for host in proxies.pop("no", "").split(",") if host.strip()]
    _set("no", ",".join(dict.fromkeys([*exempt, *LOOPBACK])))
    for kind in proxies.keys() & {"http", "https", "all"}:
        if _is_usable(proxies[kind]):
            _set(kind, proxies[kind])  # Windows and macOS ignore the system's proxy once NO_PROXY is set
        else:
            _set(kind, None)
            print(
                f"{kind.upper()}_PROXY is not used: Prefect needs an http:// proxy, "
                "or a socks5:// one and `pip install socksio`.",
                file=sys.stderr,
            )


def _is_usable(url: str) -> bool:
    """Prefect's client fails on any other proxy, even for a host that is exempt from it."""
    scheme = url.partition("://")[0].lower() if "://" in url else "http"
    return scheme in ("http", "https") or (scheme in ("socks5", "socks5h") and find_spec("socksio") is not None)


def _set(kind: str, value: str | None) -> None:
    """Libraries differ in which spelling they read first, so all must agree."""
    name = f"{kind}_proxy"
    for spelling in [spelling for spelling in os.environ if spelling.lower() == name]:
        del os.environ[spelling]
    if value:
        os.environ[name] = os.environ[name.upper()] = value
