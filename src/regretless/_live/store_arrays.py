"""Arrays in a store. Each distinct one is kept once, however many asks refer to it."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import dimensions
from regretless._live.policies.policy import Play
from regretless._live.store_file import StoreFile
from regretless._types import Floats


def pack(values: ArrayLike) -> bytes:
    return np.asarray(values, dtype="<f8").tobytes()


def unpack(data: bytes) -> Floats:
    return np.frombuffer(data, dtype="<f8").astype(np.float64)


def keep(file: StoreFile, array: Floats) -> int:
    """The id of ``array``, which is added if it is new."""
    data = pack(array)
    digest = hashlib.sha256(data).digest()[:16]
    for id, _, _ in file.rows("arrays", "digest = ?", digest):
        return int(id)
    id = file.next_id("arrays")
    file.insert("arrays", id, digest, data)
    return id


def fetch(file: StoreFile, id: int) -> Floats:
    return unpack(file.row("arrays", id)[2])


def fetch_play(file: StoreFile, ids: Sequence[int], known: dict[int, Floats]) -> Play:
    """The play with these lows, highs and probabilities. ``known`` gathers corners to share."""
    for id in ids[:2]:
        if id not in known:
            known[id] = fetch(file, id).reshape(-1, dimensions(file.settings.space))
    return Play(known[ids[0]], known[ids[1]], fetch(file, ids[2]))
