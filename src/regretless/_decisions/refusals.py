"""Errors that the service must tell apart. To other callers they are their base classes."""

from regretless._errors import InputError, LimitError, StoreError


class NoSuchTuner(StoreError):
    """The store has no tuner of this name."""


class SettingsDiffer(StoreError):
    """The stored tuner was made with other settings."""


class KeyReused(InputError):
    """A key was first given with other arguments."""

    field = "key"


class RowRefused(InputError):
    """One outcome of a batch cannot be taken. ``row`` counts from 0."""

    row = 0


class TooManyTuners(LimitError):
    """The service will add no more to its store."""


class Overloaded(LimitError):
    """The service has too much waiting. The call was not begun."""


class TunerOverloaded(Overloaded):
    """Only one tuner has."""


def at(field: str, cause: str) -> InputError:
    """The refusal of one field of a request."""
    error = InputError(cause)
    error.field = field
    return error
