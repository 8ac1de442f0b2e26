"""The entry point, which ends quietly on Ctrl-C wherever that strikes."""

import _thread
import gc
import sys
import threading
from collections.abc import Sequence

from regretless._cli.interrupts import INTERRUPTED, prompt_ctrl_c


def program() -> int:
    """``main``, for a process that does nothing else."""
    # Imports make many lasting objects. Searching those for cycles, then and again at the exit,
    # would take a fifth of a short command's time.
    gc.set_threshold(100_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(args: Sequence[str] | None = None) -> int:
    """Run one command. The status is 0, 2 for bad input, or 130 after Ctrl-C."""
    usual_hook = sys.unraisablehook
    repeats: list[threading.Timer] = []

    def hook(lost: "sys.UnraisableHookArgs") -> None:
        # Python drops an exception raised in a callback or a finaliser, where Numba's compiler
        # spends much of its time. A Ctrl-C lost there is sent again, but the compiler may well
        # fail first, for want of the callback's result.
        if isinstance(lost.exc_value, KeyboardInterrupt):
            repeats.append(threading.Timer(0.01, _thread.interrupt_main))
            repeats[-1].start()
        else:
            usual_hook(lost)

    sys.unraisablehook = hook
    try:
        from regretless._cli.app import run

        try:
            with prompt_ctrl_c():
                return run(args)
        finally:
            for timer in repeats:
                timer.cancel()
                timer.join()
    except (KeyboardInterrupt, Exception) as error:
        if repeats or _interrupted(error):
            return INTERRUPTED
        raise
    finally:
        sys.unraisablehook = usual_hook


def _interrupted(error: BaseException | None) -> bool:
    """Compiled code and half-done imports wrap Ctrl-C in errors of their own."""
    if error is None or isinstance(error, KeyboardInterrupt):
        return error is not None
    return _interrupted(error.__cause__ or error.__context__)
