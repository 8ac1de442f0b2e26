"""Write buyers.csv beside this script. The data are generated: no row is a real buyer.

Each row has a product and the most that one buyer would pay for it. Many buyers stop just short
of a round sum, so revenue falls off a cliff above 19.99.
"""

import csv
import random
from pathlib import Path

ROWS = 4000
# The share of buyers, their typical value, and the price at which many of them stop.
PRODUCTS = {"mug": (0.25, 11, 9.99), "t-shirt": (0.55, 21, 19.99), "hoodie": (0.2, 38, 34.99)}


def write(path: Path) -> None:
    rng = random.Random(0)
    shares = [share for share, _, _ in PRODUCTS.values()]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["product", "value"])
        for product in rng.choices(list(PRODUCTS), shares, k=ROWS):
            _, typical, limit = PRODUCTS[product]
            value = limit if rng.random() < 0.6 else typical * rng.triangular(0.3, 1.7)
            writer.writerow([product, f"{value:.2f}"])


if __name__ == "__main__":
    write(Path(__file__).with_name("buyers.csv"))
