"""Where a store is: a file's path or a database's URL. A URL may hold a password."""

import os
import re
from collections.abc import Iterable

Location = str | os.PathLike[str]

# A Path turns two slashes into one.
_URL = re.compile(r"\s*([a-z][a-z0-9+]+(?=://)|postgres[a-z0-9+]*(?=:/))", re.IGNORECASE)
# In any other URL, nobody can tell where a password ends.
_PLAIN = re.compile(r"[^/]*://(?:[^@/]*@)?([^@?]*)(?:\?[^@]*)?", re.DOTALL)


def scheme(location: Location) -> str | None:
    """That of a URL, in lower case and without a driver's name. A path has none."""
    found = _URL.match(os.fsdecode(location))
    return found[1].lower().partition("+")[0] if found else None


def shown(location: Location) -> str:
    """The store's name for messages and pages: of a URL, only the host and the database.

    >>> shown("postgresql://ann:secret@db:5432/shop?sslmode=require"), shown("shop.db")
    ('postgresql://db:5432/shop', 'shop.db')
    """
    text = os.fsdecode(location)
    if (kind := scheme(text)) is None:
        return text
    plain = _PLAIN.fullmatch(text)
    # With the host left out, a password stands where the port would.
    if plain is None or re.search(r":(?!\d*(?:[,/]|$))", re.sub(r"\[.*?\]", "", plain[1])):
        return f"{kind}://..."
    return f"{kind}://{plain[1]}"


def without_passwords(message: str, arguments: Iterable[str]) -> str:
    """For a command's message, which may quote a URL that was put in the wrong place."""
    for word in arguments:
        url = word.partition("=")[2] if word.startswith("--") else word
        if scheme(url):
            for quoted in (url, repr(url)[1:-1], os.path.normpath(url)):
                message = message.replace(quoted, shown(url))
    return message
