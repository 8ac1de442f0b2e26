"""The errors that bad input raises. Each is raised before any state changes."""


class InputError(ValueError):
    """An argument, a loss or a file cannot be used. The message names the cause."""

    field: str | None = None  # of a request to the service, if one is at fault


class LimitError(InputError):
    """The input is past one of the stated limits."""


class StoreError(InputError):
    """A tuner's store cannot be opened, read or written. It holds what it held before."""
