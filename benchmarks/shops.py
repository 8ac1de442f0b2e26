"""Generated shops whose true demand is known, and the rules of thumb that price them."""

import numpy as np

import regretless as rl

# Demand as a share of that at the best price. `z` is the distance from the best price in margins,
# and `e` the elasticity there. Each curve has its most profitable price at z = 0.
SHAPES = {
    "power": lambda z, e: (1 + z / e) ** -e,
    "linear": lambda z, e: np.maximum(1 - z, 0),
    "logistic": lambda z, e: 2 / (1 + np.exp(2 * z)),
    "exponential": lambda z, e: np.exp(-z),
    "bell": lambda z, e: np.exp((1 - np.maximum(1 + z, 0) ** 2) / 2),
    "kinked": lambda z, e: np.exp(-z * np.where(z > 0, 1.6, 0.7)),
}
STEPS = np.linspace(0.9, 1.1, 41)[:, None]


class Shop:
    """Products with a season and noisy sales, at prices up to 30% off their best.

    `wander` is the weekly step of each product's log level. `promotions` is the share of the
    history's weeks with a 20% cut and advertising. With `shift`, each best price moves by up to
    that share halfway through the history.
    """

    def __init__(
        self,
        seed,
        products=150,
        weeks=52,
        volume=(3, 200),
        wobble=0.06,
        shapes=("power", "linear", "logistic"),
        markup=(1.3, 2.2),
        wander=0.0,
        promotions=0.0,
        shift=0.0,
    ):
        rng = self.rng = np.random.default_rng(seed)
        self.cost = np.exp(rng.uniform(0.5, 3.5, products)).round(2)
        self.best = self.cost * rng.uniform(*markup, products)
        self.shapes, self.family = shapes, rng.integers(0, len(shapes), products)
        self.volume = np.exp(rng.uniform(*np.log(volume), products))
        self.wander, self.promotions = wander, promotions
        usual = np.maximum(self.best * np.exp(rng.uniform(-0.3, 0.3, products)), 1.08 * self.cost)
        self.prices, self.units, self.promoted = [], [], []
        for week in range(weeks):
            if shift and week == weeks // 2:
                self.best *= 1 + shift * rng.uniform(-0.6, 1, products)
            price = usual * np.exp(wobble * rng.standard_normal(products))
            cut = rng.random(products) < promotions if promotions else False
            self.sell((price * (1 - 0.2 * cut)).round(2), cut)

    def demand(self, price):
        margin = self.best - self.cost
        z, e = (price - self.best) / margin, self.best / margin
        return self.volume * np.choose(self.family, [SHAPES[name](z, e) for name in self.shapes])

    def season(self):
        return 1 + 0.25 * np.sin(2 * np.pi * len(self.prices) / 52)

    def profit(self, price):
        """Expected next week, for each product."""
        return (price - self.cost) * self.demand(price) * self.season()

    def sell(self, price, promoted=False):
        """Trade for a week. Returns the share of the best expected profit that was earned."""
        share, size = self.profit(price).sum() / self.profit(self.best).sum(), len(price)
        mean = self.demand(price) * self.season() * (1 + 0.6 * promoted)
        self.units.append(self.rng.poisson(mean * self.rng.gamma(25, 1 / 25, size)))
        self.prices.append(price)
        self.promoted.append(np.broadcast_to(promoted, size))
        if self.wander:
            self.volume = self.volume * np.exp(self.wander * self.rng.standard_normal(size))
        return share

    def price_list(self, **rules):
        weeks, products = np.indices(np.shape(self.prices)).reshape(2, -1)
        features = {"promoted": np.ravel(self.promoted)} if self.promotions else None
        history = np.ravel(self.prices), np.ravel(self.units), self.cost[products]
        return rl.price_list(*history, products, weeks, features, **rules)


def ours(shop):
    return np.array(list(shop.price_list(max_step=0.1).prices.values()))


def unchanged(shop):
    return np.median(shop.prices, axis=0)


def log_log(shop):
    """A least-squares line for each product, which allows for promotions if there were any."""
    x, y = np.log(shop.prices), np.log(np.add(shop.units, 0.5))
    x -= x.mean(axis=0)
    promoted = shop.promoted - np.mean(shop.promoted, axis=0)
    x -= promoted * (x * promoted).sum(axis=0) / np.maximum((promoted**2).sum(axis=0), 1e-9)
    elasticity = (x * y).sum(axis=0) / (x * x).sum(axis=0)
    prices = shop.prices[-1] * STEPS
    best = ((prices - shop.cost) * STEPS**elasticity).argmax(axis=0)
    return prices[best, np.arange(len(best))]


def share_earned(shop, policy, weeks=26):
    return np.mean([shop.sell(policy(shop)) for _ in range(weeks)])


def covered(shop):
    """The share of products whose interval holds next week, and whether the total's does."""
    found = shop.price_list(max_step=0.1)
    lines = list(found.products.values())
    truth = shop.profit(np.array([each.next_price for each in lines])) - shop.profit(
        shop.prices[-1]
    )
    claims = [(each, gain) for each, gain in zip(lines, truth, strict=True) if each.uplift]
    held = [each.uplift_low <= gain <= each.uplift_high for each, gain in claims]
    return np.mean(held), found.low <= sum(gain for _, gain in claims) <= found.high
