"""The share of the best expected profit that `price_list` earns over 26 weeks, in steps of at most
10%. It is a mean of 5 generated shops of 150 products, beside unchanged prices and a log-log fit
for each product. Coverage is that of the 90% interval for next week's uplift. Deviance is Poisson,
on the last quarter of real sales of orange juice. Shops and files were seen unless marked."""

# The first seven kinds of shop were used, with other seeds, while the method was built; the unseen
# ones were first run after its constants were fixed. Coverage is in 60 shops. Deviance is from a
# fit to the other rows; the log-log fit gets the same features, and a correction of its mean. The
# juice's weekly file shaped how levels are forecast.

import tempfile
from pathlib import Path

import numpy as np
import shops
from harness import SHARED_DATA, Row, regretless, worst_of
from scipy.special import xlogy

import regretless as rl
from regretless._tables.table import read_table

SHOPS = {
    "52 weeks, prices varied by 6%": ({}, 0.965),
    "13 weeks": ({"weeks": 13}, 0.965),
    "1 to 10 units a week": ({"volume": (1, 10)}, 0.95),
    "Prices varied by 1.5%": ({"wobble": 0.015}, 0.955),
    "Levels that wander": ({"wander": 0.05}, None),
    "Promotions with price cuts": ({"promotions": 0.15}, None),
    "Best prices that shift": ({"shift": 0.3}, None),
    "Unseen: exponential, bell and kinked demand": (
        {"shapes": ("exponential", "bell", "kinked")},
        None,
    ),
    "Unseen: constant elasticity, markups to 4": ({"shapes": ("power",), "markup": (1.5, 4)}, None),
    "Unseen: thin margins": ({"markup": (1.1, 1.4)}, None),
    "Unseen: 8 products": ({"products": 8}, None),
}


def rows():
    coverage, seen, unseen = {}, [], []
    for name, (settings, target) in SHOPS.items():
        ours, kept, fitted = (
            np.mean([shops.share_earned(shops.Shop(seed, **settings), policy) for seed in range(5)])
            for policy in (shops.ours, shops.unchanged, shops.log_log)
        )
        detail = f"unchanged {kept:.3f}; log-log {fitted:.3f}"
        row = Row(name.removeprefix("Unseen: "), ours, at_least=target, detail=detail)
        if target:
            yield row
        else:
            (unseen if name.startswith("Unseen") else seen).append(row)
        coverage[name] = np.mean([shops.covered(shops.Shop(k, **settings)) for k in range(60)], 0)
    yield from worst_of("Other seen shops", seen, min)
    # Unchanged prices come closest to ours under constant elasticity.
    keep = ["constant elasticity, markups to 4"]
    yield from worst_of("Unseen", unseen, min, keep)
    for kind, shares in zip(
        ("Products", "Totals"), np.transpose([*coverage.values()]), strict=True
    ):
        detail = f"{[*coverage][shares.argmin()]}; the mean of all kinds is {shares.mean():.3f}"
        yield Row(f"{kind} covered, in the worst kind of shop", shares.min(), None, 0.85, detail)
    if (SHARED_DATA / "sales").exists():
        for name, history in juice():
            ours, fitted = deviances(*history)
            yield Row(f"{name}: deviance over log-log's", ours / fitted, at_most=1)
    (short, _), (long, memory) = whole_run(1000), whole_run(10_000)
    yield Row("10,000 products of 104 weeks: peak MB", memory, at_most=1000)
    detail = f"{long:.1f} against {short:.1f} s"
    yield Row("The same: time over that of 1,000", long / short, at_most=13, detail=detail)


def juice():
    """Prices, units, brands, times, a feature, and which rows are held out."""
    table = read_table(SHARED_DATA / "sales" / "juice_weekly.csv", [])
    columns = np.array([table.numbers(col) for col in table.columns])
    brands, weeks = np.indices(columns[1:5].shape).reshape(2, -1)
    late = weeks >= 0.75 * len(table)
    yield "juice_weekly.csv", (columns[5:].ravel(), columns[1:5].ravel(), brands, weeks, None, late)
    table = read_table(SHARED_DATA / "sales" / "juice_stores.csv", [])
    price, units, feat = map(table.numbers, ("price", "sales", "feat"))
    late = np.arange(len(table)) >= 0.75 * len(table)
    yield "juice_stores.csv", (price, units, table.keys("brand")[0], None, feat, late)


def deviances(price, units, brand, times, feature, late):
    early = ~late
    past, future = (None if feature is None else {"x": feature[rows]} for rows in (early, late))
    times = None if times is None else times[early]
    found = rl.price_list(price[early], units[early], 0, brand[early], times, past)
    columns = np.column_stack([np.ones(len(price)), np.log(price), *([feature] if past else [])])
    fitted = np.empty(len(price))
    for own in (brand == each for each in np.unique(brand)):
        line = np.linalg.lstsq(columns[own & early], np.log(units[own & early]))[0]
        fitted[own] = np.exp(columns[own] @ line)
        fitted[own] *= units[own & early].sum() / fitted[own & early].sum()
    sold = units[late]
    means = found.predict(price[late], brand[late], future), fitted[late]
    return [2 * np.mean(xlogy(sold, sold / mean) - sold + mean) for mean in means]


def whole_run(products):
    shop = shops.Shop(0, products, weeks=104)
    weeks, keys = np.indices(np.shape(shop.prices)).reshape(2, -1)
    table = np.column_stack(
        [weeks, keys, np.ravel(shop.prices), np.ravel(shop.units), shop.cost[keys]]
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sales.csv")
        np.savetxt(path, table, "%g", ",", header="time,by,price,units,cost", comments="")
        flags = [x for col in ("time", "by", "price", "units", "cost") for x in (f"--{col}", col)]
        return regretless("price", path, *flags, "--out", Path(folder, "prices.csv"))
