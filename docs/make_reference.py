"""Write api.md and commands.md from the docstrings and the command line's own help.

python docs/make_reference.py
"""

import inspect
from collections import defaultdict
from pathlib import Path

import typer

import regretless as rl
from regretless._cli.app import app

NOTE = "`python docs/make_reference.py` writes this page."
TOPICS = {
    "[Spaces, losses and regret](regret.md)": "Finite Interval Box Ball Piecewise Strategy Learner "
    "replay measure Run transductive_regret dispersion adversaries",
    "[Learners](learners.md)": "Swap Hedge FixedShare QuantileHedge TwoExperts DEPoM CEPoM "
    "BallHedge InternalExp3 BlumMansour StoltzLugosi ConditionalSwap TreeSwap Uniform",
    "[Tuning from a log](tune.md)": "tune Tuning tune_groups tune_parquet Tunings problems",
    "[Price lists](price.md)": "price_list PriceList PricedProduct",
    "[Tuning live](live.md) and [auditing](audit.md)": "Tuner Decision WarmStart Status "
    "audit Audit",
    "[Features, stock and budgets](features.md)": "Pricer Bidder",
    "[Looking after a store](live.md#looking-after-a-store)": "list_tuners Listing Pruning "
    "copy_store",
    "[Evaluating a policy](evaluate.md)": "evaluate Evaluation",
    "[Games](games.md)": "Game solve value_range check Equilibrium ValueRange read_nfg "
    "write_nfg read_payoff_table games",
    "[Private types](bayesian-games.md)": "BayesianGame BayesianEquilibrium",
    "[Mixing forecasts](mix.md)": "mix Mixture Mixer WildCell",
    "[Forecast tables](forecast-tables.md)": "mix_table Mixtures",
    "[Intervals](intervals.md)": "intervals Intervals IntervalTracker Band",
    "[Calibration](calibrate.md)": "calibrate Calibration Calibrator",
    "[Continuous time](continuous-time.md)": "ContinuousHedge ContinuousQuantile simulate "
    "Simulation compare_simulated compare_observed Comparison",
    "[Reproducing the sources](reproduce.md)": "reproduce Reproduction",
    "[Saving](saving.md)": "save load",
    "Errors": "InputError LimitError StoreError",
}
RETURNED = {
    "Run",
    "Tuning",
    "Tunings",
    "PriceList",
    "PricedProduct",
    "Strategy",
    "Learner",
    "Decision",
    "Status",
    "WarmStart",
    "Listing",
    "Pruning",
    "Audit",
    "Evaluation",
    "Equilibrium",
    "BayesianEquilibrium",
    "ValueRange",
    "Simulation",
    "Comparison",
    "Reproduction",
    "Mixture",
    "Mixtures",
    "Calibration",
    "Intervals",
    "Band",
    "Problem",
    "BoxProblem",
    "WildCell",
}


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '/') for c in line)} |" for line in lines)


def signature(function):
    whole = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in whole.parameters.values()]
    for k, each in enumerate(bare):
        if each.default is not each.empty and callable(each.default):
            bare[k] = each.replace(default=_Name(each.default.__name__))
    return str(whole.replace(parameters=bare, return_annotation=whole.empty))


class _Name(str):
    __repr__ = str.__str__


def members(cls):
    """The public attributes, but for those that every learner or every error has."""
    shared = dir(rl.Learner) if issubclass(cls, rl.Learner) and cls is not rl.Learner else []
    names = {*dir(cls), *getattr(cls, "__dataclass_fields__", ())}
    names -= {*shared, *dir(ValueError), *(dir(tuple) if issubclass(cls, tuple) else ())}
    return [
        f"`{name}()`" if inspect.isroutine(getattr(cls, name, None)) else f"`{name}`"
        for name in sorted(names)
        if not name.startswith("_")
    ]


def entries(name, thing):
    if inspect.ismodule(thing):
        for inner in thing.__all__:
            yield from entries(f"{name}.{inner}", getattr(thing, inner))
    elif isinstance(thing, dict):
        yield f"`{name}`", "Each maker, by its name on the command line."
    else:
        is_class = inspect.isclass(thing)
        plain = thing.__name__ in RETURNED or (is_class and issubclass(thing, Exception))
        summary = " ".join(inspect.getdoc(thing).split("\n\n")[0].replace("``", "`").split())
        if is_class and members(thing):
            summary += f" Has {', '.join(members(thing))}."
        yield f"`{name}{'' if plain else signature(thing)}`", summary


def api():
    parts = [
        "# API reference",
        "Every public name, after `import regretless as rl`. `help(rl.NAME)` gives its formula, an "
        "example\nand its source. The [Optuna sampler](optuna.md) and the "
        "[adapters](adapters.md)\nare imported on their own. " + NOTE,
    ]
    for topic, names in TOPICS.items():
        rows = [row for name in names.split() for row in entries(name, getattr(rl, name))]
        parts += [f"## {topic}", table(["`rl.`", "Meaning"], rows)]
    return "\n\n".join(parts) + "\n"


def leaves(command=None, path=()):
    """Each command, under the words that call it."""
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        yield " ".join(path), command
    for name, inner in getattr(command, "commands", {}).items():
        yield from leaves(inner, (*path, name))


def is_flag(parameter):
    return parameter.opts[0].startswith("-")


def row(parameter):
    words = " ".join((parameter.help or "").split())
    if not is_flag(parameter):
        return f"`{parameter.metavar.strip('[]')}`", words
    spelling = ", ".join(parameter.opts + parameter.secondary_opts)
    if not parameter.is_flag:
        spelling += f" {parameter.metavar or parameter.name.upper()}"
        if parameter.default is not None and "Default" not in words:
            words += f" Default: {parameter.default}."
    return f"`{spelling}`", words


def commands():
    found, users = dict(leaves()), defaultdict(list)
    for name, command in found.items():
        for parameter in command.params:
            if is_flag(parameter) and not parameter.required:
                users[row(parameter)].append(name)
    shared = defaultdict(list)
    for flag, names in users.items():
        if len(names) > 1:
            shared[tuple(names)].append(flag)
    parts = [
        "# Command reference",
        "Every command takes `--help`, and `regretless --version` gives the version. Flags that "
        "several\ncommands take are [at the end](#shared-flags). " + NOTE,
    ]
    for name, command in sorted(found.items()):
        usage = [
            row(each)[0].strip("`") if is_flag(each) else each.metavar
            for each in command.params
            if each.required or not is_flag(each)
        ]
        rows = [row(each) for each in command.params if len(users[row(each)]) < 2]
        parts += [
            f"## {name}",
            f"`regretless {name} {' '.join(usage)}`",
            command.help.split("\n")[0],
            table(["Argument", "Meaning"], rows),
        ]
    parts.append("## Shared flags")
    for names, rows in shared.items():
        titles = sorted({name.split()[0] for name in names})
        parts += [f"### Of {', '.join(titles)}", table(["Flag", "Meaning"], rows)]
    return "\n\n".join(parts) + "\n"


PAGES = {"api.md": api, "commands.md": commands}

if __name__ == "__main__":
    for page, write in PAGES.items():
        Path(__file__).with_name(page).write_text(write(), encoding="utf-8")
