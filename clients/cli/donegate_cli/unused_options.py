"""Rejects options that would have no effect, so that nobody believes that they had one."""

import typer

from donegate.errors import BadInput


def reject_unused(ctx: typer.Context, *options: str, when: str) -> None:
    """Raises BadInput if any of these options is on the command line, even with its default value.

    `when` ends the sentence "--wait has no effect ...", as in "with --from, which is checked once".
    """
    names = {option: parameter.name for parameter in ctx.command.params for option in parameter.opts}
    given = [option for option in options if _is_given(ctx, str(names[option]))]
    if len(given) == 1:
        raise BadInput(f"{given[0]} has no effect {when}")
    if given:
        raise BadInput(f"{', '.join(given[:-1])} and {given[-1]} have no effect {when}")


def _is_given(ctx: typer.Context, name: str) -> bool:
    source = ctx.get_parameter_source(name)
    # Compared by name, because typer does not export the enum.
    return source is not None and source.name == "COMMANDLINE"
