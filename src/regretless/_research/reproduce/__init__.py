"""The experiments of ``regretless reproduce``. Each source has a file that lists its own."""

from regretless._errors import InputError
from regretless._research.reproduce import continuous_experts, internal_regret, joint_play
from regretless._research.reproduce.design import Experiment

EXPERIMENTS = (
    *internal_regret.EXPERIMENTS,
    *joint_play.EXPERIMENTS,
    *continuous_experts.EXPERIMENTS,
)


def select(name: str | None) -> tuple[Experiment, ...]:
    """The experiment of this name, or all of them."""
    chosen = tuple(each for each in EXPERIMENTS if name in (None, each.name))
    if not chosen:
        names = ", ".join(each.name for each in EXPERIMENTS)
        raise InputError(f"there is no experiment {name!r}; choose from {names}")
    return chosen
