"""The entry point, which turns every expected ending into an exit status."""

from collections.abc import Sequence

_INTERRUPTED = 130


def main(args: Sequence[str] | None = None) -> int:
    """Run one command. The status is 0, 2 for bad input, or 130 after Ctrl-C."""
    try:
        from regretless._cli.app import run

        return run(args)
    except (KeyboardInterrupt, Exception) as error:
        if _interrupted(error):
            return _INTERRUPTED
        raise


def _interrupted(error: BaseException | None) -> bool:
    """Compiled code and half-done imports wrap Ctrl-C in errors of their own."""
    if error is None or isinstance(error, KeyboardInterrupt):
        return error is not None
    return _interrupted(error.__cause__ or error.__context__)
