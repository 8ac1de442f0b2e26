"""Write demand.csv beside this script. The data are generated: no row is a real day.

Three models forecast daily demand. Habits change halfway, which the calendar model never notices.
The weather model misses some days, the vendor joins late, and the last two days are still to come.
"""

import csv
import math
import random
from datetime import date, timedelta
from pathlib import Path

DAYS = 400


def write(path: Path) -> None:
    rng = random.Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["date", "calendar", "weather", "vendor", "demand"])
        for day in range(DAYS):
            usual = 1000 + 200 * math.cos(2 * math.pi * day / 365) - 60 * (day % 7 >= 5)
            demand = usual - 70 * (day >= DAYS // 2) + rng.gauss(0, 15)
            cells = [
                usual,
                None if rng.random() < 0.05 else demand + rng.gauss(10, 40),
                None if day < 120 else demand + rng.gauss(-10, 30),
                None if day >= DAYS - 2 else demand,
            ]
            texts = ["" if cell is None else f"{cell:.0f}" for cell in cells]
            writer.writerow([date(2024, 1, 1) + timedelta(day), *texts])


if __name__ == "__main__":
    write(Path(__file__).with_name("demand.csv"))
