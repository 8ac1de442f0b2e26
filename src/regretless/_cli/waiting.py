"""What the user sees during long work: a progress bar, a status line, a notice of compiling."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from numba.core import event

from regretless._cli.output import notice
from regretless._kernels.cache import failures

_REDRAW, _FIRST_NOTICE, _NEXT_NOTICE = 0.2, 15.0, 30.0  # seconds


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
def status_line(text: Callable[[], str]) -> Iterator[None]:
    """Keep showing ``text()`` and the time taken, for work of unknown length.

    A terminal gets one line that changes. Elsewhere, as in a log, a notice comes now and then. Both
    come from a thread, which runs because kernels and libraries release the GIL.
    """
    began, done = time.monotonic(), threading.Event()

    def repeat(show: Callable[[str], None], first: float, every: float) -> None:
        wait = first
        while not done.wait(wait):
            show(f"{time.monotonic() - began:,.0f} s: {text()}")
            wait = every

    with ExitStack() as stack:
        if sys.stderr is not None and sys.stderr.isatty():
            from rich.console import Console

            line = stack.enter_context(Console(stderr=True, markup=False).status(text()))
            thread = threading.Thread(target=repeat, args=(line.update, _REDRAW, _REDRAW))
        else:
            thread = threading.Thread(target=repeat, args=(notice, _FIRST_NOTICE, _NEXT_NOTICE))
        stack.callback(done.set)
        thread.start()
        yield
        done.set()
        thread.join()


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
