"""``regretless evaluate``."""

from contextlib import ExitStack
from typing import Annotated

import typer

from regretless._cli import logs
from regretless._cli.flags import Json, Name, Reading, Report, column, finite, option, with_flags
from regretless._cli.paths import check_outputs
from regretless._errors import InputError


@with_flags
def evaluate(
    file: logs.LogFile,
    *,
    action: logs.Action = None,
    outcome: logs.Outcome = None,
    propensity: logs.Propensity = None,
    probabilities: Annotated[
        str | None,
        option("--probabilities", "PREFIX", "Or every action's, in columns such as p_low for p_."),
    ] = None,
    target: Annotated[
        str | None,
        column("--target", "The policy: its probability, or density, of the choice made."),
    ] = None,
    chance: Annotated[
        float | None,
        option("--chance", "P", "The policy: an even draw, which gives every action this chance."),
    ] = None,
    choose: Annotated[
        str | None, column("--choose", "The policy: the action that it takes in each row.")
    ] = None,
    always: Annotated[
        str | None, option("--always", "ACTION", "The policy: one action in every round.")
    ] = None,
    tuner: Annotated[
        str | None, option("--tuner", "STORE", "The policy: a trained tuner's next ask.")
    ] = None,
    tuner_name: Annotated[
        str | None, option("--tuner-name", "NAME", "Which of that store's tuners.")
    ] = None,
    width: Annotated[
        float | None,
        option("--width", "W", "On a continuum, draw evenly from a window around the choice."),
    ] = None,
    features: Annotated[
        list[str] | None,
        option("--features", "COL,COL", "What was known before each choice: numbers or text."),
    ] = None,
    minimize: logs.Minimize = False,
    continuous: logs.Continuous = None,
    outcome_range: logs.OutcomeRange = None,
    confidence: Annotated[
        float, typer.Option("--confidence", metavar="P", help="The level of each interval.")
    ] = 0.95,
    name: Name = None,
    report: Report = None,
    json: Json = False,
    reading: Reading,
) -> None:
    """Estimate what another policy would have earned on a log of decisions."""
    from regretless._cli.waiting import compile_notice
    from regretless._evaluate.evaluation import lines
    from regretless._evaluate.policy_table import Candidate, evaluate_file
    from regretless._evaluate.table import Columns

    logs.check_ranges(continuous, outcome_range, confidence)
    finite(chance, "--chance", 0)
    finite(width, "--width", 0)
    if sum(each is not None for each in (target, chance, choose, always, tuner)) != 1:
        raise InputError("give one policy: --target, --chance, --choose, --always or --tuner")
    if width is not None and choose is None and always is None:
        raise InputError("--width needs --always or --choose, the middle of its window")
    if tuner_name is not None and tuner is None:
        raise InputError("--tuner-name needs --tuner")
    check_outputs({"--report": report}, [file, *filter(None, [tuner])])
    with compile_notice(), ExitStack() as stack:
        trained = None
        if tuner is not None:
            from regretless._live.tuner import Tuner

            trained = stack.enter_context(Tuner.open(tuner, tuner_name))
        found, notices = evaluate_file(
            file,
            Columns(action, outcome, propensity, probabilities, continuous),
            Candidate(target, chance, choose, always, trained, width),
            logs.column_list(features),
            reading,
            name,
            maximize=False if minimize else None,
            outcome_range=outcome_range,
            confidence=confidence,
        )
    logs.show(found, lines(found), file, notices, report, json)
