"""Command-line options made from the settings classes, so that each is declared once."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from gpuvec.settings.base import Settings, alternatives, flag

Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.", show_default=False)]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print no progress and no notes.")]

Command = Callable[..., None]


def with_settings(*owners: type[Settings], without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Replace a command's `**options` by the fields of `owners`. It receives only those that the user gave."""

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        added: dict[str, inspect.Parameter] = {}
        for owner in owners:
            panel = owner.__name__.removesuffix("Settings") + " options"
            for field in dataclasses.fields(owner):
                if field.name not in {*without, *added, *(parameter.name for parameter in own)}:
                    added[field.name] = _parameter(field, panel)

        @functools.wraps(command)
        def run(**given: Any) -> None:
            command(**{name: value for name, value in given.items() if name not in added or value not in (None, [])})

        parameters = [*own, *added.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _parameter(field: dataclasses.Field[Any], panel: str) -> inspect.Parameter:
    kind, name = alternatives(field.type)[0], flag(field.name)
    description, metavar = field.metadata["help"], None
    if typing.get_origin(kind) is typing.Literal:
        description += f" One of: {', '.join(typing.get_args(kind))}."
        kind, metavar = str, "NAME"
    elif typing.get_origin(kind) is tuple:
        kind = list[typing.get_args(kind)[0]]  # type: ignore[misc]
    if field.default is True:
        name = f"{name}/--no-{name[2:]}"
    elif field.default is not None and field.default is not False and field.default != ():
        description += f" Default: {field.default}."
    declared = typer.Option(name, help=description, metavar=metavar, show_default=False, rich_help_panel=panel)
    annotation = Annotated[kind | None, declared]  # type: ignore[valid-type]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
