"""Write decisions.csv, the generated log of a seller who charges 9 too often.

Each buyer would pay a uniform amount from 0 to 10, so 5 is the best of the three prices.

    python examples/make_decisions.py
"""

from pathlib import Path

import numpy as np

ROUNDS, PRICES, CHANCES = 3000, [2, 5, 9], [0.2, 0.3, 0.5]

rng = np.random.default_rng(0)
prices = rng.choice(PRICES, size=ROUNDS, p=CHANCES)
revenues = prices * (rng.uniform(0, 10, ROUNDS) >= prices)
rows = [["price", "revenue", *(f"p_{price}" for price in PRICES)]]
rows += [[price, revenue, *CHANCES] for price, revenue in zip(prices, revenues, strict=True)]
text = "".join(",".join(map(str, row)) + "\n" for row in rows)
Path(__file__).with_name("decisions.csv").write_text(text)
