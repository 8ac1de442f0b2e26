"""Objects to bytes and back, exactly, without pickle. docs/internals/store.md has the format.

``loads(dumps(x))`` equals ``x`` to the last bit. Objects that were shared stay shared, and arrays
keep their strides, their overlaps and whether they are writable. ``x`` may hold None, bool, int,
float, str, bytes, tuple, list, dict, deque, ``array.array``, NumPy's real arrays and scalars, a
``default_rng`` generator, and instances of the classes in ``classes.py``. The value of a
``cached_property`` is left out. Anything else raises ``InputError``, as do bytes that are damaged,
foreign or newer.

To make a class saveable, add one line to ``classes.py``::

    "Matcher": Saved("_learners.matcher:Matcher", "p trend _rates _outflow _spreads _foresight"),

The key goes into files, so it never changes. The string lists the instance's attributes; a
dataclass or a named tuple needs none, and a class with ``__setstate__`` lists its state's keys.
A public class also needs a frozen sample: see ``tests/storage/samples.py``. To change the
attributes of a released class, see ``migrations.py``.
"""

from regretless._storage.state.decode import loads
from regretless._storage.state.encode import dumps

__all__ = ["dumps", "loads"]
