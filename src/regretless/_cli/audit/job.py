"""Read a store or a table, audit it, and print or write what was found."""

from __future__ import annotations

import os
from contextlib import suppress

from regretless._cli import output
from regretless._cli.audit.command import Settings
from regretless._cli.paths import check_output
from regretless._cli.waiting import compile_notice
from regretless._errors import InputError
from regretless._evaluate import report
from regretless._evaluate.audit import audit
from regretless._evaluate.findings import Audit
from regretless._evaluate.table import audit_table
from regretless._storage.atomic import write_text


def run(file: str, settings: Settings) -> None:
    if settings.report is not None:
        check_output(settings.report, "--report", [file])
    with compile_notice():
        found, notices = (_store if _is_store(file) else audit_table)(file, settings)
    if settings.report is not None:
        name = "standard input" if file == "-" else os.path.basename(file)
        write_text(settings.report, report.page(name, found, notices))
        notices.append(f"wrote {settings.report}")
    for notice in notices:
        output.notice(notice)
    if settings.json:
        output.show_json(found.to_dict())
        return
    output.show(report.overview(found), "", report.regret_table(found), "", report.habit(found), "")
    output.show(*report.actions(found), "")
    output.show("What this log cannot show:", *(f"- {caveat}" for caveat in found.caveats))


def _is_store(file: str) -> bool:
    if file != "-" and os.path.isfile(file):
        with suppress(OSError), open(file, "rb") as stream:
            return stream.read(15) == b"SQLite format 3"
    return False


def _store(file: str, settings: Settings) -> tuple[Audit, list[str]]:
    for flag in ("action", "outcome", "propensity", "probabilities", "continuous"):
        if getattr(settings, flag) is not None:
            raise InputError(f"{file} is a store, which describes itself; leave out --{flag}")
    found = audit(
        file,
        bins=settings.bins,
        maximize=False if settings.minimize else None,
        outcome_range=settings.outcome_range,
        confidence=settings.confidence,
    )
    return found, []
