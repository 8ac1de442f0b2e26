"""Auctions with known equilibria: the root mean square error of the bid function from `rl.solve`.

Values are uniform on [0, 1] and the auction is first-price unless stated. The error is over 1,000
evenly spaced values, above any reserve, for the bidder with the largest. The rows marked unseen
played no part in choosing the method or its constants.

The peer is SODA (Bichler, Fichtl and Oberlechner 2023), written by us from the paper's method in
`benchmarks/soda.py`: entropic dual averaging on 64 types and 64 bids (32 for the common value), for
up to 1,000 steps. It is told which rival bid matters, and gets only the bids that the weaker bidder
can make. Its first error is at the one step size, of five, that is best over the seen rows. Its
second is at the best for that row, chosen with the answer in hand. Times are CPU seconds. Ours
include the check against the whole continuum, and SODA's have no check. SODA is the faster
throughout, and the closer at second price, where the true bids lie on its grid."""

import time

import numpy as np
from auctions import SEEN, UNSEEN
from harness import Row
from soda import Soda

import regretless as rl

RATES = (1, 10, 100, 1000, 10_000)


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def peer(known):
    """The error and the seconds at each step size."""
    soda, building = timed(Soda, known)
    runs = [timed(soda.solve, rate) for rate in RATES]
    return np.array([(known.error(bid), building + taken) for bid, taken in runs])


def rows():
    makers = SEEN | {f"{name} (unseen)": make for name, make in UNSEEN.items()}
    peers = {name: peer(make()) for name, make in makers.items()}
    usual = np.mean([np.log(peers[name][:, 0]) for name in SEEN], axis=0).argmin()
    for name, make in makers.items():
        known, building = timed(make)
        found, taken = timed(rl.solve, known.game)
        error, theirs = peers[name][usual]
        detail = (
            f"{building + taken:.1f} s, {found.status}, gap {found.gap:.0e}; "
            f"SODA {error:.4f} in {theirs:.1f} s, tuned {peers[name][:, 0].min():.4f}"
        )
        yield Row(name, known.error(found.mean_action), at_most=0.01, detail=detail)
