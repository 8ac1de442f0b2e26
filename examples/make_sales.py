"""Write sales.csv beside this script. The data are generated: no row is a real sale.

A small grocer's year, a row for each product and week. Advertised weeks have a lower price and more
buyers. One product sells slowly, one is new, and one has never changed its price.
"""

import csv
from datetime import date, timedelta
from pathlib import Path

import numpy as np

WEEKS = 52
# The cost, the usual price, the most profitable price, and the units a week at that.
PRODUCTS = {
    "coffee": (5.2, 7.99, 9.6, 120),
    "olive oil": (6.1, 12.99, 10.4, 90),
    "green tea": (1.9, 3.29, 3.9, 140),
    "honey": (3.8, 7.49, 6.6, 70),
    "granola": (2.6, 4.49, 4.6, 110),
    "pasta": (0.9, 1.49, 1.8, 300),
    "chocolate": (1.4, 3.19, 2.7, 220),
    "saffron": (7.5, 10.99, 13.5, 2),
    "oat milk": (1.3, 2.09, 2.4, 130),
    "sea salt": (1.1, 2.19, 2.3, 40),
}


def write(path: Path) -> None:
    rng = np.random.default_rng(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["week", "product", "price", "units", "cost", "advertised"])
        for week in range(WEEKS):
            season = 1 + 0.2 * np.cos(2 * np.pi * week / 52)
            for name, (cost, usual, best, volume) in PRODUCTS.items():
                if name == "oat milk" and week < WEEKS - 5:
                    continue
                moves = name != "sea salt" and week < WEEKS - 1
                advertised = moves and rng.random() < 0.12
                change = moves * rng.normal(0, 0.07) - 0.15 * advertised
                price = round(usual * (1 + change) + 0.01, 1) - 0.01
                mean = volume * season * np.exp((best - price) / (best - cost) + 0.3 * advertised)
                units = rng.poisson(mean * rng.gamma(60, 1 / 60))
                day = date(2024, 1, 1) + timedelta(weeks=week)
                writer.writerow([day, name, f"{price:.2f}", units, f"{cost:.2f}", int(advertised)])


if __name__ == "__main__":
    write(Path(__file__).with_name("sales.csv"))
