"""A tuning in the user's words and units. The terminal and the page both print from this."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from regretless._kernels.doubles import touching
from regretless._pages.text import Grid, amount, counted, percent, shortest
from regretless._tune.limit_words import RATES, limits_warning, rate_cells, rates_text
from regretless.problems._problem import Terms

if TYPE_CHECKING:
    from regretless._tune.tuning import Tuning

_SAME_TOTAL = 1e-6  # the share of its total that rounding an action may change


@dataclass(frozen=True)
class Summary:
    """Rounded text only, so that many can be kept. What does not apply is empty."""

    terms: Terms
    rounds: int
    span: str
    range_from_data: bool
    recommendation: str
    recommendation_total: str
    current: str
    current_total: str
    gain: str
    best_action: str
    best_total: str
    total: str
    uniform_total: str
    regrets: tuple[str, ...]
    regret_shares: tuple[str, ...]
    rate_cells: tuple[str, ...]
    # The rest are sentences.
    rates: str
    unmet: str
    comparison: str
    outcome: str
    swap: str
    caveats: tuple[str, ...]
    change: str
    outliers: str

    def text(self) -> list[str | Grid]:
        """The lines and tables that the command prints."""
        answer = [f"Next {self.terms.parameter}: {self.recommendation}", ""]
        answer += filter(None, [self.unmet, self.rates, self.comparison, self.outcome])
        tables: list[str | Grid] = [self.totals(), "", self.regret_table()]
        return [*answer, "", *tables, "", self.swap, *filter(None, [self.change, *self.caveats])]

    def totals(self) -> Grid:
        """What each way of choosing would have made over the whole log."""
        name = self.terms.parameter
        rows = [
            [f"The next {name}, {self.recommendation}, throughout", self.recommendation_total],
            [f"Today's {name}, {self.current}, throughout", self.current_total],
            [f"Best fixed {name} in hindsight, {self.best_action}", self.best_total],
            ["Learning online", self.total],
            [f"Uniform play, at random from {self.span}", self.uniform_total],
        ]
        return Grid(["Way of choosing", f"Total {self.terms.payoff}"], [r for r in rows if r[1]])

    def regret_table(self) -> Grid:
        """The three regrets, each with its meaning."""
        name = self.terms.parameter
        meanings = [
            f"External regret: by keeping to the best fixed {name}",
            f"Internal regret: by replacing one {name} with another",
            f"Swap regret: by replacing every {name} with a better one",
        ]
        gained = "earned more" if self.terms.maximize else "saved"
        return Grid(
            [f"How learning online could have {gained}", "Amount", "Of the best total"],
            list(zip(meanings, self.regrets, self.regret_shares, strict=True)),
        )


def summarize(tuning: Tuning) -> Summary:
    """Round and word a tuning."""
    terms, regret, best = tuning.problem.terms, tuning.regret, tuning.best_fixed
    scale = max(abs(best.total), abs(tuning.total), abs(tuning.uniform_total))
    usual = abs(tuning.recommendation_total) or scale
    action, today = _action_writer(tuning), tuning.current

    def money(value: float) -> str:
        # Beside the total of one absurd row, the others would round to nothing.
        return amount(value, scale if scale < 1e3 * usual else max(usual, abs(value)))

    def end(value: float) -> str:
        width = tuning.space.hi - tuning.space.lo
        return shortest(value, lambda rounded: abs(rounded - value) < 1e-3 * width)

    swap = f"No swap of one {terms.parameter} for another was found to help."
    if regret.costliest and money(regret.costliest.gain) != money(0.0):
        source, target = float(regret.costliest.source), float(regret.costliest.target)
        at_end = source in (tuning.space.lo, tuning.space.hi)  # its piece may be one point
        about = end(source) if at_end else action(source, about=True)
        swap = (
            f"Most costly swap: when learning online chose about {about}, "
            f"{action(target)} would have {'earned' if terms.maximize else 'saved'} "
            f"{money(regret.costliest.gain)} more."
        )
    caveats = []
    if terms.maximize and best.total == 0 == tuning.recommendation_total:
        caveats.append(f"No {terms.parameter} in the range would have earned anything on this log.")
    if tuning.limits:
        caveats.append("The limits bind only the next threshold, not the other ways of choosing.")
    if regret.error:
        caveats.append(f"Each regret may be off by up to {money(regret.error)}.")
    if regret.external < 0 and money(regret.external) != money(0.0):
        caveats.append(
            f"External regret is negative: learning did better than any fixed {terms.parameter}, "
            "which only counts if the rows are in time order."
        )
    # In a range that an outlier has stretched, all the other rows look like one pile.
    if (jumps := tuning._jumps)["piled_up"] and not tuning.outliers:
        caveats.append(
            f"Jumps pile up: the {terms.payoff} of {percent(jumps['pile'] / tuning.rounds)} of "
            f"{terms.round}s jumps at about {action(jumps['place'], about=True)}, so a tiny change "
            f"of {terms.parameter} there can cost much."
        )
    comparison, gain = "", ""
    if today:
        gain = _gain(today.gain, today.total, money)
        comparison = (
            f"On this log, a {terms.parameter} of {action(tuning.recommendation)} would have "
            f"{_against(terms, today.gain, today.total, money)} today's {shortest(today.action)}."
        )
    regrets = regret.external, regret.internal, regret.swap
    return Summary(
        terms=terms,
        rounds=tuning.rounds,
        span=f"{end(tuning.space.lo)} to {end(tuning.space.hi)}",
        range_from_data=tuning.range_from_data,
        recommendation=action(tuning.recommendation),
        recommendation_total=money(tuning.recommendation_total),
        current=shortest(today.action) if today else "",
        current_total=money(today.total) if today else "",
        gain=gain,
        best_action=action(best.action),
        best_total=money(best.total),
        total=money(tuning.total),
        uniform_total=money(tuning.uniform_total),
        regrets=tuple(map(money, regrets)),
        regret_shares=tuple(f"{x / best.total:z,.1%}" if best.total > 0 else "" for x in regrets),
        rate_cells=rate_cells(tuning),
        rates=rates_text(tuning),
        unmet=limits_warning(tuning),
        comparison=comparison,
        outcome=_outcome(tuning, money),
        swap=swap,
        caveats=tuple(caveats),
        change=_change(tuning, action),
        outliers=_outliers(tuning, action),
    )


def shared_terms(groups: Collection[Summary]) -> Terms:
    """The groups' own words, or general ones if their problems are of several kinds."""
    first = next(iter(groups)).terms
    alike = all(each.terms.parameter == first.parameter for each in groups)
    return first if alike else Terms("value", "payoff", "round")


def group_table(by: str, groups: Mapping[str, Summary]) -> Grid:
    """One row for each group."""
    terms, summaries = shared_terms(groups.values()), groups.values()
    name, payoff = terms.parameter, terms.payoff
    columns = {
        f"{terms.round.capitalize()}s": [f"{each.rounds:,}" for each in summaries],
        f"Next {name}": [each.recommendation for each in summaries],
        f"Its {payoff}": [each.recommendation_total for each in summaries],
        **{
            rate: [each.rate_cells[k] if each.rate_cells else "" for each in summaries]
            for k, rate in enumerate(RATES)
        },
        f"Today's {name}": [each.current for each in summaries],
        "Gain" if terms.maximize else "Saving": [each.gain for each in summaries],
        f"Best fixed {name}": [each.best_action for each in summaries],
        "Lost while learning": [each.regret_shares[0] or each.regrets[0] for each in summaries],
    }
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    return Grid([by, *filled], list(zip(groups, *filled.values(), strict=True)))


def group_legend(groups: Collection[Summary]) -> str:
    """What the columns of ``group_table`` mean."""
    terms = shared_terms(groups)
    name, gain = terms.parameter, "Gain" if terms.maximize else "Saving"
    compared = f" {gain} compares that with today's {name}." * any(each.gain for each in groups)
    return (
        f"Its {terms.payoff} is the total on this log at the next {name}.{compared} Lost while "
        f"learning compares learning online with the best fixed {name} in hindsight."
    )


def group_comparison(tunings: Collection[Tuning]) -> str:
    """The next values against today's, over all the groups that have one, if they can be added."""
    known = [each.current for each in tunings if each.current]
    terms = next(iter(tunings)).problem.terms
    if not known or any(each.problem.terms.payoff != terms.payoff for each in tunings):
        return ""
    gain, total = math.fsum(each.gain for each in known), math.fsum(each.total for each in known)
    against = _against(terms, gain, total, lambda value: amount(value, max(abs(total), abs(gain))))
    some = f", in the {counted(len(known), 'group')} with one" * (len(known) < len(tunings))
    return f"On this log, the next {terms.parameter}s would have {against} today's{some}."


def _gain(gain: float, total: float, money: Callable[[float], str]) -> str:
    return f"{gain / total:+z,.1%}" if total > 0 else "+" * (gain > 0) + money(gain)


def _against(terms: Terms, gain: float, total: float, money: Callable[[float], str]) -> str:
    """Such as "earned 120.00 (4.0%) more than"."""
    verb = "earned" if terms.maximize else "cost"
    if money(gain) == money(0.0):
        return f"{verb} the same as"
    share = f" ({abs(gain) / total:,.1%})" if total > 0 else ""
    way = "more" if (gain > 0) == terms.maximize else "less"
    return f"{verb} {money(abs(gain))}{share} {way} than"


def _change(tuning: Tuning, action: Callable[..., str]) -> str:
    if tuning.change is None:
        return ""
    terms, first = tuning.problem.terms, tuning.change.round
    name, since = terms.parameter, counted(tuning.rounds - first, terms.round)
    when = f"at about {name_rounds(tuning, [first])}" if first >= 0 else "in an earlier run"
    if tuning.limits:
        return f"The data changed {when}, so costs are judged on the {since} since then."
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
        f"{name_rounds(tuning, tuning.outliers)} alone, so the next {name} does not follow it; "
        "check for a mistake there"
    )


def name_rounds(tuning: Tuning, rounds: Sequence[int]) -> str:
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
    breaks = knots[touching(knots) + 1]

    def total(action: float) -> float:
        return float(np.interp(action, knots, totals))

    def piece(action: float) -> int:
        return int(breaks.searchsorted(action, "right"))

    def single(action: float) -> float:
        with np.errstate(over="ignore"):
            return float(np.float32(action))

    def write(action: float, about: bool = False) -> str:
        if tuning.limits and tuning.earlier_rounds and action == tuning.recommendation:
            return repr(action)  # the earlier runs' scores are not on this curve
        own, exact = piece(action), total(action)
        low = float(breaks[own - 1]) if own else -math.inf
        high = float(breaks[own]) if own < len(breaks) else math.inf
        return shortest(
            action,
            lambda rounded: bool(
                low < rounded < high  # which side of a tie wins may depend on rounding
                and knots[0] <= rounded <= knots[-1]
                and (piece(single(rounded)) == own or piece(single(action)) != own)
                and (about or abs(total(rounded) - exact) <= _SAME_TOTAL * abs(exact))
            ),
        )

    return write
