"""A tuning in the user's words and units. The terminal and the page both print from this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regretless._pages.text import Grid, amount, counted, percent, shortest
from regretless._tune.tuning import Tuning
from regretless.problems._problem import Terms

_SAME_TOTAL = 1e-6  # the share of its total that rounding an action may change


@dataclass(frozen=True)
class Summary:
    """Rounded text only, so that many can be kept. ``outcome`` and ``swap`` are sentences."""

    terms: Terms
    rounds: int
    span: str
    range_from_data: bool
    recommendation: str
    recommendation_total: str
    best_action: str
    best_total: str
    total: str
    uniform_total: str
    regrets: tuple[str, str, str]
    outcome: str
    swap: str
    caveats: tuple[str, ...]
    change: str
    outliers: str

    def totals(self) -> Grid:
        """What each way of choosing would have made over the whole log."""
        name = self.terms.parameter
        return Grid(
            ["Way of choosing", f"Total {self.terms.payoff}"],
            [
                ["Learning online", self.total],
                [f"Best fixed {name} in hindsight, {self.best_action}", self.best_total],
                [f"The next {name}, {self.recommendation}, throughout", self.recommendation_total],
                [f"Uniform play, at random from {self.span}", self.uniform_total],
            ],
        )

    def regret_table(self) -> Grid:
        """The three regrets, each with its meaning."""
        name = self.terms.parameter
        meanings = [
            f"by keeping to the best fixed {name}",
            f"by replacing one {name} with another",
            f"by replacing every {name} with its best substitute",
        ]
        kinds = ["External", "Internal", "Swap"]
        gained = "more could have been earned" if self.terms.maximize else "could have been saved"
        return Grid(
            ["Regret", "Amount", f"This much {gained}"],
            list(zip(kinds, self.regrets, meanings, strict=True)),
            words=(0, 2),
        )


def summarize(tuning: Tuning) -> Summary:
    """Round and word a tuning."""
    terms, regret, best = tuning.problem.terms, tuning.regret, tuning.best_fixed
    scale = max(abs(best.total), abs(tuning.total), abs(tuning.uniform_total))
    action = _action_writer(tuning)

    def money(value: float) -> str:
        return amount(value, scale)

    def end(value: float) -> str:
        width = tuning.space.hi - tuning.space.lo
        return shortest(value, lambda rounded: abs(rounded - value) < 1e-3 * width)

    swap = f"No swap of one {terms.parameter} for another was found to help."
    if regret.costliest and money(regret.costliest.gain) != money(0.0):
        source, target = float(regret.costliest.source), float(regret.costliest.target)
        swap = (
            f"Most costly swap: when you chose about {action(source, about=True)}, "
            f"{action(target)} would have {'earned' if terms.maximize else 'saved'} "
            f"{money(regret.costliest.gain)} more."
        )
    caveats = []
    if regret.error:
        caveats.append(f"Each regret may be off by up to {money(regret.error)}.")
    if regret.external < 0 and money(regret.external) != money(0.0):
        caveats.append(
            f"External regret is negative: learning did better than any fixed {terms.parameter}, "
            "which only counts if the rows are in time order."
        )
    if change := _change(tuning, action):
        caveats.insert(0, change)
    if (jumps := tuning.dispersion).piled_up and jumps.place is not None:
        caveats.append(
            f"Jumps pile up: the {terms.payoff} of {percent(jumps.pile / jumps.rounds)} of "
            f"{terms.round}s jumps at about {action(jumps.place, about=True)}, so a tiny change of "
            f"{terms.parameter} there can cost much. The regrets are measured and stand; "
            f"bounds that assume dispersed jumps do not apply (beta is about {jumps.beta:.2f})."
        )
    return Summary(
        terms=terms,
        rounds=tuning.rounds,
        span=f"{end(tuning.space.lo)} to {end(tuning.space.hi)}",
        range_from_data=tuning.range_from_data,
        recommendation=action(tuning.recommendation),
        recommendation_total=money(tuning.recommendation_total),
        best_action=action(best.action),
        best_total=money(best.total),
        total=money(tuning.total),
        uniform_total=money(tuning.uniform_total),
        regrets=(money(regret.external), money(regret.internal), money(regret.swap)),
        outcome=_outcome(tuning, money),
        swap=swap,
        caveats=tuple(caveats),
        change=change,
        outliers=_outliers(tuning, action),
    )


def group_table(by: str, groups: Mapping[str, Summary]) -> Grid:
    """One row for each group."""
    terms = next(iter(groups.values())).terms
    header = [by, f"{terms.round.capitalize()}s", f"Next {terms.parameter}", "Online"]
    header += [f"Best {terms.parameter}", "Best total", "Uniform", "External", "Internal", "Swap"]
    rows = [
        [
            key,
            f"{each.rounds:,}",
            each.recommendation,
            each.total,
            each.best_action,
            each.best_total,
            each.uniform_total,
            *each.regrets,
        ]
        for key, each in groups.items()
    ]
    return Grid(header, rows)


def group_legend(terms: Terms) -> str:
    """What the columns of ``group_table`` mean."""
    return (
        f"Online, Best total and Uniform are the {terms.payoff} of learning online, of the best "
        f"fixed {terms.parameter} in hindsight, and of choosing at random. External, Internal "
        "and Swap are the regrets of learning online."
    )


def _change(tuning: Tuning, action: Callable[..., str]) -> str:
    if tuning.change is None:
        return ""
    terms, first = tuning.problem.terms, tuning.change.round
    name, since = terms.parameter, counted(tuning.rounds - first, terms.round)
    when = f"at about {_rounds(tuning, [first])}" if first >= 0 else "in an earlier run"
    doubt = (
        f" It is poor for the log as a whole. Rows are read as time order: if they are sorted in "
        f"some other way, use the best fixed {name}, {action(tuning.best_fixed.action)}."
    )
    return (
        f"The data changed {when}: the best {name} moved from about "
        f"{action(tuning.change.before, about=True)} to {action(tuning.recommendation)}. The next "
        f"{name} rests on the {since} since then.{doubt * tuning.drifted}"
    )


def _outliers(tuning: Tuning, action: Callable[..., str]) -> str:
    if not tuning.outliers:
        return ""
    name = tuning.problem.terms.parameter
    return (
        f"the best fixed {name}, {action(tuning.best_fixed.action)}, rests on "
        f"{_rounds(tuning, tuning.outliers)} alone, so the next {name} does not follow it; check "
        "for a mistake there"
    )


def _rounds(tuning: Tuning, rounds: Sequence[int]) -> str:
    """Name rounds by their rows in the file, if they came from one."""
    lines = tuning.problem._lines
    noun = tuning.problem.terms.round if lines is None else "row"
    numbers = [t + 1 if lines is None else lines[t] for t in rounds]
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


def _outcome(tuning: Tuning, money: Callable[[float], str]) -> str:
    terms, best = tuning.problem.terms, tuning.best_fixed.total
    opening = f"Over {counted(tuning.rounds, terms.round)}, learning online would have"
    rival = f"the best fixed {terms.parameter} in hindsight"
    if not terms.maximize:
        return f"{opening} cost {money(tuning.total)}, against {money(best)} for {rival}."
    earned = f"{opening} earned {money(tuning.total)} in {terms.payoff}"
    if best > 0 and tuning.total >= 0:
        return f"{earned}, {percent(tuning.total / best)} of what {rival} earns."
    return f"{earned}, against {money(best)} for {rival}."


def _action_writer(tuning: Tuning) -> Callable[..., str]:
    """Return a function that rounds an action within its own piece of the payoff curve.

    The rounded action also keeps its total, unless it is only said to be ``about`` right.
    """
    knots, totals = tuning.curve()
    # The curve has a knot on each side of a breakpoint, with no double between the two.
    breaks = knots[1:][np.nextafter(knots[:-1], np.inf) == knots[1:]]

    def total(action: float) -> float:
        return float(np.interp(action, knots, totals))

    def piece(action: float) -> int:
        return int(np.searchsorted(breaks, action, "right"))

    def single(action: float) -> float:
        with np.errstate(over="ignore"):
            return float(np.float32(action))

    def write(action: float, about: bool = False) -> str:
        own, exact = piece(action), total(action)
        return shortest(
            action,
            lambda rounded: bool(
                knots[0] <= rounded <= knots[-1]
                and piece(rounded) == own
                and (piece(single(rounded)) == own or piece(single(action)) != own)
                and rounded not in breaks  # which side of a tie wins may depend on rounding
                and (about or abs(total(rounded) - exact) <= _SAME_TOTAL * abs(exact))
            ),
        )

    return write
