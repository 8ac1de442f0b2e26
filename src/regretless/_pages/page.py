"""One offline HTML page, built from paragraphs, tables and figures. All text is escaped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from regretless import __version__
from regretless._pages.text import Grid, printable


class Link(str):
    """A table's cell or a paragraph's text that leads to another page of the service."""

    href: str

    def __new__(cls, text: str, href: str) -> Link:
        link = super().__new__(cls, printable(text))
        link.href = href
        return link


@dataclass(frozen=True)
class Paragraph:
    """Body text. A ``note`` is small print, and a ``warning`` stands out."""

    text: str
    note: bool = False
    warning: bool = False


@dataclass(frozen=True)
class Headline:
    """A few numbers in large type: a label and a value for each."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Figure:
    """``svg`` comes from ``figures.draw``. It is the only markup that enters a page as it is."""

    svg: Markup
    caption: str


@dataclass(frozen=True)
class Glossary:
    """Terms, and what each means."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Section:
    """A heading and what follows it, which may be further sections."""

    title: str
    blocks: Sequence[Block]


Block = Paragraph | Headline | Figure | Glossary | Grid | Section


def render(title: str, subtitle: str, blocks: Sequence[Block]) -> str:
    """Return the whole page. It has no scripts and refers to nothing outside itself."""
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    template = environment.from_string(source)
    return template.render(title=title, subtitle=subtitle, blocks=blocks, version=__version__)
