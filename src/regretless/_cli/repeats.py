"""Refusing a flag that is given twice, where the parser would keep only the last."""

from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption


def refuse_repeats(app: typer.Typer) -> None:
    """Apply the rule to every command of ``app``, and of its groups."""
    for command in app.registered_commands:
        command.cls = _Command
    for group in app.registered_groups:
        assert group.typer_instance
        refuse_repeats(group.typer_instance)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for flag, times in Counter(given).items():
            if times == 1 or not isinstance(flag, TyperOption) or flag.multiple:
                continue
            if not flag.is_flag:
                ctx.fail(f"{flag.opts[0]} is given {times} times, but takes one value")
            if set(flag.opts) & set(args) and set(flag.secondary_opts) & set(args):
                ctx.fail(f"give {flag.opts[0]} or {flag.secondary_opts[0]}, not both")
        return super().parse_args(ctx, args)
