"""Where pickles of the first release look for these classes."""

from regretless._decisions.open_asks import OpenAsks as Asks
from regretless._decisions.records import Decision

__all__ = ["Asks", "Decision"]
