"""The root mean square error of `solve`'s bid function, in auctions with known equilibria. Unless
stated, they are first-price with values uniform on [0, 1]. The peer is SODA (Bichler, Fichtl and
Oberlechner 2023), which we wrote from the paper's method. It is shown at one step size, and tuned
for each row. Our CPU seconds include a check against the continuum, and SODA's do not."""

# The error is over 1,000 evenly spaced values, above any reserve, for the bidder with the largest.
# Unseen auctions played no part in choosing the method or its constants.
#
# SODA, in soda.py, is entropic dual averaging on 64 types and 64 bids (32 for the common value),
# for up to 1,000 steps. It is told which rival bid matters, and gets only the bids that the weaker
# bidder can make. Its one step size is the best of five over the seen rows, and the tuned one is
# chosen with the answer in hand. At second price the true bids lie on its grid.

import time

import numpy as np
from auctions import SEEN, UNSEEN
from harness import Row, worst_of
from soda import Soda

import regretless as rl

RATES = (1, 10, 100, 1000, 10_000)
TEXTBOOK = "first price, 2 bidders", "all-pay, 2 bidders", "utility x^0.5"


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def peer(known):
    """The error and the seconds at each step size."""
    soda, building = timed(Soda, known)
    runs = [timed(soda.solve, rate) for rate in RATES]
    return np.array([(known.error(bid), building + taken) for bid, taken in runs])


def rows():
    makers = SEEN | UNSEEN
    peers = {name: peer(make()) for name, make in makers.items()}
    usual = np.mean([np.log(peers[name][:, 0]) for name in SEEN], axis=0).argmin()
    results, behind, faster = {}, [], 0
    for name, make in makers.items():
        known, building = timed(make)
        found, taken = timed(rl.solve, known.game)
        error, theirs = peers[name][usual]
        own, tuned = known.error(found.mean_action), peers[name][:, 0].min()
        detail = (
            f"{building + taken:.1f} s, {found.status}, gap {found.gap:.0e}; "
            f"SODA {error:.4f} in {theirs:.1f} s, tuned {tuned:.4f}"
        )
        if tuned < own:
            behind.append(name)
            detail += ", **ahead of `solve`**"
        faster += building + taken < theirs
        results[name] = Row(name, own, at_most=0.01, detail=detail)
    seen = [results.pop(name) for name in SEEN]
    yield from worst_of("Seen", seen, keep=(*TEXTBOOK, *behind))
    yield from worst_of("Unseen", results.values(), keep=behind)
    largest = max(runs[:, 0].min() for runs in peers.values())
    detail = f"SODA is faster in {len(makers) - faster}; its largest tuned error is {largest:.4f}"
    name = f"Auctions of {len(makers)} in which we are closer than tuned SODA"
    yield Row(name, len(makers) - len(behind), detail=detail)
