"""Labels as Gambit can read them. The file's comment keeps the exact ones, if any differs."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from regretless._errors import InputError
from regretless._tables.frame import quoted

# What would not survive as text: control characters but tab and line feed, and lone surrogates.
_UNWRITABLE = re.compile("[\x00-\x08\r\x0e-\x19\ud800-\udfff]")
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_MISREAD_BACKSLASH = re.compile(r'\\(?=[\\"]|\Z)')
_EXACT = "Exact labels, percent-encoded: "


def in_quotes(label: str) -> str:
    if _UNWRITABLE.search(label):
        raise InputError(f"an .nfg file cannot hold the control character in {quoted(label)}")
    return '"' + _respelled(label).replace('"', r"\"") + '"'


def comment_for(lists: Sequence[Sequence[str]]) -> str:
    if all(_respelled(label) == label for labels in lists for label in labels):
        return ""
    return _EXACT + ";".join(",".join(map(quote, labels)) for labels in lists)


def restored(lists: list[list[str]], comment: str) -> list[list[str]]:
    """Undo the respelling, unless the labels have been edited since."""
    if not comment.startswith(_EXACT):
        return lists
    parts = comment.removeprefix(_EXACT).split(";")
    exact = [list(map(unquote, part.split(","))) for part in parts]
    return exact if [list(map(_respelled, labels)) for labels in exact] == lists else lists


def _respelled(label: str) -> str:
    """Gambit takes only single spaces inside a label, and has no escape for a backslash."""
    return _MISREAD_BACKSLASH.sub(r"\\_", _BLANKS.sub(" ", label).strip())
