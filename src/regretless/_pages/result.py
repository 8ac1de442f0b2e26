"""What the result of every job can do: give its JSON, write its page, and show itself."""

from __future__ import annotations

import html
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from regretless._storage.atomic import write_text


class Result(ABC):
    """A job's result. Its page is drawn only on request."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The object that the job's command prints with ``--json``."""

    @abstractmethod
    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        """The whole page."""

    def report(
        self, path: str | os.PathLike[str], *, source: str | None = None, notes: Sequence[str] = ()
    ) -> None:
        """Write one offline HTML page, as the job's command does with ``--report``.

        Args:
            path: The file to write. It is replaced whole, or left as it was.
            source: What the page calls the data, such as a file's name.
            notes: Sentences about the data, to show on the page.
        """
        write_text(path, self._html(source, [notes] if isinstance(notes, str) else notes))

    def _repr_html_(self) -> str:
        """The page in a frame, which keeps its styles from the rest of a notebook."""
        page, style = html.escape(self._html(None, ())), "width:100%;height:42em;border:0"
        return f'<iframe sandbox title="Report" style="{style}" srcdoc="{page}"></iframe>'
