"""What the user sees during long work: a progress bar, and a notice of compilation."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

from regretless._cli.output import notice
from regretless._kernels.cache import failures


@contextmanager
def progress_bar(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the steps done. The bar is drawn only on a terminal."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda _: None
        return

    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        # A full bar stops its clock, but work such as measuring follows the last step.
        task = bar.add_task(description, total=total * 1.01)
        yield lambda steps: bar.advance(task, steps)


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say so if Numba compiles inside this block, and again if the result cannot be saved."""
    with event.install_listener("numba:compile", listener := _FirstCompile()):
        yield
    if listener.told and failures:
        notice(
            f"compiling will be repeated in the next run, as its result could not be saved "
            f"({failures[-1]}); set NUMBA_CACHE_DIR to a folder with room"
        )


class _FirstCompile(event.Listener):  # type: ignore[misc]
    told = False

    def on_start(self, _: object) -> None:
        if not self.told:
            self.told = True
            notice("compiling for this machine, which takes a while; it is saved if there is room")

    def on_end(self, _: object) -> None:
        pass
