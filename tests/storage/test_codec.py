"""``dumps`` and ``loads`` are exact, and refuse what they cannot vouch for."""

import json
import struct
from array import array
from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import regretless as rl
from regretless._storage.state import dumps, envelope, loads
from regretless._storage.state.migrations import MIGRATIONS

ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()
VALUES = st.recursive(
    ATOMS, lambda v: st.lists(v) | st.tuples(v, v) | st.dictionaries(st.integers(), v), max_leaves=9
)


def copied(value):
    return loads(dumps(value))


def written(root, views=(), buffers=()):
    document = {"buffers": list(map(len, buffers)), "arrays": views, "root": root}
    return envelope.seal(json.dumps(document).encode(), list(buffers))


@given(VALUES)
def test_plain_values(value):
    assert repr(copied(value)) == repr(value)


@given(arrays.arrays(st.sampled_from("?iBfd"), arrays.array_shapes(min_dims=0, min_side=0)))
def test_arrays(value):
    for each in (value, value.T, np.flip(value)):
        back = copied(each)
        assert (back.dtype, back.shape, back.tobytes()) == (each.dtype, each.shape, each.tobytes())


def test_rarer_values():
    odd_nan = struct.unpack("<d", b"\x01\0\0\0\0\0\xf8\xff")[0]
    assert struct.pack("<d", copied(odd_nan)) == struct.pack("<d", odd_nan)
    values = [np.float64(0.1), np.True_, array("d", [1.5]), array("q"), deque([1], 3), -0.0]
    assert repr(copied(values)) == repr(values)
    rng = np.random.default_rng(3)
    assert copied(rng).random() == rng.random()


def test_sharing_overlap_strides_and_flags_are_kept():
    table, loop = np.arange(12.0).reshape(3, 4), []
    column = table[::-1, 1]
    column.flags.writeable = False
    loop.append(loop)
    first, again, view, cycle = copied([table, table, column, loop])
    assert first is again
    assert cycle[0] is cycle
    first[0, 1] = 99
    assert view.tolist() == [9, 5, 99]
    assert (view.strides, view.flags.writeable) == (column.strides, False)


def test_every_cut_and_every_flipped_byte_is_refused():
    data = dumps([rl.Finite(2), np.ones(2)])
    for k in range(len(data)):
        for bad in (data[:k], data[:k] + bytes([data[k] ^ 1]) + data[k + 1 :]):
            with pytest.raises(rl.InputError, match=r"damaged|not a state"):
                loads(bad)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (written(["object", "Future", 0, {}]), "newer.*Future"),
        (written(["object", "Finite", 7, {"n": 2}]), "newer.*revision 7"),
        (written(["object", "Finite", 0, {"m": 2}]), "Finite lacks n and has an unknown 'm'"),
        (written(["class", "Finite"]), "damaged"),
        (written(["partial", "text", ["tuple"], ["dict"]]), "damaged"),
        (written(["ref", 3]), "damaged"),
        (written(0, [["|O", [1], 0, 0, [8], True]], [bytes(8)]), "damaged"),
        (written(0, [["<f8", [2], 0, 0, [8], True]], [bytes(8)]), "damaged"),
    ],
    ids=range(8),
)
def test_contents_are_checked(data, cause):
    with pytest.raises(rl.InputError, match=cause):
        loads(data)


def test_a_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(envelope, "VERSION", envelope.VERSION + 1)
        data = dumps(1)
    with pytest.raises(rl.InputError, match="newer"):
        loads(data)


def test_a_migration_runs_on_older_objects_only(monkeypatch):
    monkeypatch.setitem(MIGRATIONS, "Finite", [lambda fields: fields.update(n=fields.pop("size"))])
    assert loads(written(["object", "Finite", 0, {"size": 2}])) == rl.Finite(2)
    assert copied(rl.Finite(3)) == rl.Finite(3)
