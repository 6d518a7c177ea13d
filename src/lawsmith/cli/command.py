"""What every command does with its options, before it runs."""

from collections import Counter
from typing import Any

from typer import BadParameter
from typer.core import TyperCommand


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """An option that takes one value is given once. Typer would keep only the last."""
        met = self.make_parser(ctx).parse_args(args=list(args))[2]
        for option, count in Counter(met).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise BadParameter(f"{option.opts[0]} takes one value, and is given {count} times.")
        rest = super().parse_args(ctx, args)
        ctx.params.update(ctx.obj or {})  # What a workflow's job sets itself.
        if ctx.params.get("force") and ctx.params.get("out") is None:
            raise BadParameter("--force needs --out, as nothing else is written.")
        return rest
