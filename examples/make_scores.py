"""Write scores.csv beside this script. The data are generated: no row is a real order.

A classifier gives the chance that an order is returned. It is too sure of itself, and halfway
through returns become more common, which it never notices. The last three labels are still to come.
"""

import csv
import math
import random
from pathlib import Path

ORDERS = 3000


def write(path: Path) -> None:
    rng = random.Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["score", "returned"])
        for order in range(ORDERS):
            logit = rng.gauss(-1.5, 1.2)
            chance = 1 / (1 + math.exp(-logit - (order >= ORDERS // 2)))
            label = "yes" if rng.random() < chance else "no"
            score = 1 / (1 + math.exp(-1.8 * logit))
            writer.writerow([f"{score:.3f}", label if order < ORDERS - 3 else ""])


if __name__ == "__main__":
    write(Path(__file__).with_name("scores.csv"))
