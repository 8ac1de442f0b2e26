"""Errors that the service must tell apart. To other callers they are their base classes."""

from regretless._errors import InputError, StoreError


class NoSuchTuner(StoreError):
    """The store has no tuner of this name."""


class SettingsDiffer(StoreError):
    """The stored tuner was made with other settings."""


class KeyReused(InputError):
    """A key was first given with other arguments."""


class RowRefused(InputError):
    """One outcome of a batch cannot be taken. ``row`` counts from 0."""

    row = 0
