"""Command-line options made from the settings classes, so that each is declared once."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from gpuvec.settings.base import Settings, alternatives, flag
from gpuvec.settings.build import BuildSettings
from gpuvec.settings.recipes import RECIPES

Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print no progress and no notes.")]

Command = Callable[..., None]
_DEFAULT = " Default: "


def with_settings(
    *owners: type[Settings], without: tuple[str, ...] = (), methods: Iterable[str] = ()
) -> Callable[[Command], Command]:
    """Replace a command's `**options` by the fields of `owners`. It receives only those that the user gave.

    The help gives the default of each of `methods` that has the option.
    """

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        added: dict[str, inspect.Parameter] = {}
        for owner in owners:
            panel = owner.__name__.removesuffix("Settings") + " options"
            for field in dataclasses.fields(owner):
                if field.name not in {*without, *added, *(parameter.name for parameter in own)}:
                    added[field.name] = _parameter(field, panel, _default(field, methods))

        @functools.wraps(command)
        def run(**given: Any) -> None:
            command(**{name: value for name, value in given.items() if name not in added or value not in (None, [])})

        parameters = [*own, *added.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _default(field: dataclasses.Field[Any], methods: Iterable[str]) -> str:
    """Such as "0.1", or "1.1 (anchored); 0.05 (explicit)"."""
    fields = {
        method: [own for owner in RECIPES[method].owners for own in dataclasses.fields(owner) if own.name == field.name]
        for method in methods
    }
    shown: dict[str, list[str]] = {}
    for method, own in fields.items():
        if field.name in RECIPES[method].defaults:
            shown.setdefault(_spelt(RECIPES[method].defaults[field.name]), []).append(method)
        elif own or not any(fields.values()):
            shown.setdefault(_own_default(own[0] if own else field), []).append(method)
    if len(shown) == 1:
        return next(iter(shown))
    if not shown or field.name in BuildSettings.names():
        return _own_default(field)
    return "; ".join(
        f"{value or ('off' if field.type is bool else 'unset')} ({', '.join(names)})" for value, names in shown.items()
    )


def _own_default(field: dataclasses.Field[Any]) -> str:
    """A default that is no plain value stands at the end of the field's description."""
    return field.metadata["help"].partition(_DEFAULT)[2].removesuffix(".") or _spelt(field.default)


def _spelt(value: Any) -> str:
    if value is None or value is False or value == ():
        return ""
    return "on" if value is True else str(value)


def _parameter(field: dataclasses.Field[Any], panel: str, default: str) -> inspect.Parameter:
    kind, name = alternatives(field.type)[0], flag(field.name)
    description, metavar = field.metadata["help"].partition(_DEFAULT)[0], None
    if typing.get_origin(kind) is typing.Literal:
        description += f" One of: {', '.join(typing.get_args(kind))}."
        kind, metavar = str, "NAME"
    elif typing.get_origin(kind) is tuple:
        kind = list[typing.get_args(kind)[0]]  # type: ignore[misc]
    if kind is bool and default:
        name = f"{name}/--no-{name[2:]}"
    if default:
        description += f"{_DEFAULT}{default}."
    declared = typer.Option(name, help=description, metavar=metavar, show_default=False, rich_help_panel=panel)
    annotation = Annotated[kind | None, declared]  # type: ignore[valid-type]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
