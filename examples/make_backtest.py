"""Write backtest.csv beside this script. The data are generated: no row is a real day.

Each day, three models forecast two shops' sales of the next two days. The table is long: it has a
row for each forecast. The latest forecasts have no outcome yet.
"""

import csv
import itertools
import random
from datetime import date, timedelta
from pathlib import Path

DAYS = 60
START = date(2024, 1, 1)


def write(path: Path) -> None:
    rng = random.Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["shop", "made", "date", "model", "forecast", "sold"])
        for shop, size, vendor_error in (("north", 200, 0.02), ("south", 80, 0.1)):
            week = [size * (1.3 if day % 7 >= 5 else 1) for day in range(DAYS + 2)]
            sales = [usual * rng.gauss(1, 0.05) for usual in week]
            for made, ahead in itertools.product(range(DAYS), (1, 2)):
                day = made + ahead
                forecasts = {
                    "naive": sales[made],
                    "weekly": week[day],
                    "vendor": sales[day] * rng.gauss(1, vendor_error * ahead),
                }
                dates = START + timedelta(made), START + timedelta(day)
                sold = f"{sales[day]:.0f}" if day < DAYS else ""
                for model, forecast in forecasts.items():
                    writer.writerow([shop, *dates, model, f"{forecast:.0f}", sold])


if __name__ == "__main__":
    write(Path(__file__).with_name("backtest.csv"))
