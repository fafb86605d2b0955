"""The analyst's side: it proposes studies and collects their results, and never holds records."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coordinator.client import Client

__all__ = ["Client"]


def __getattr__(name: str) -> Any:
    """Import on first use, which keeps gRPC out of `--help`."""
    if name != "Client":
        raise AttributeError(name)
    from coordinator.client import Client

    return Client
