"""The learners that the conformance suite runs on.

Each ``cases_*.py`` has a list ``LEARNERS``: a public name, a maker that takes the space and the
loss range, and the names of the workloads that the learner accepts.
"""

import importlib
import pkgutil

LEARNERS = [
    case
    for module in pkgutil.iter_modules(__path__)
    if module.name.startswith("cases_")
    for case in importlib.import_module(f"conformance.{module.name}").LEARNERS
]
