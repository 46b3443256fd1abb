"""Declaring options, checking their values and routing them to the stage that owns them."""

import dataclasses
import difflib
import json
import math
import numbers
import os
import reprlib
import types
import typing
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from gpuvec.errors import InputError

T = TypeVar("T")


class WordList(tuple[str, ...]):
    """Words given in Python, where the command line takes a file of them."""

    @classmethod
    def of(cls, value: Any) -> Self | None:
        """From a list, a set, an array, a Series or a Basis; else None. An iterator could be read only once."""
        items = value.words if hasattr(value, "scores") else value
        if isinstance(items, str | bytes) or not isinstance(items, Collection) or getattr(items, "ndim", 1) != 1:
            return None
        if not all(isinstance(item, str) for item in items):
            return None
        ordered = sorted(items) if isinstance(items, set | frozenset) else items
        return cls(dict.fromkeys(word for item in ordered if (word := item.strip())))


def option(default: T, description: str, *, minimum: float | None = None, maximum: float | None = None) -> T:
    """A settings field. `description` is its line in `--help`; the bounds are inclusive."""
    return dataclasses.field(default=default, metadata={"help": description, "minimum": minimum, "maximum": maximum})


def flag(name: str) -> str:
    """The command-line spelling of a field."""
    return "--" + name.removesuffix("_").replace("_", "-")


def alternatives(annotation: Any) -> tuple[Any, ...]:
    """The members of a union type, or the type alone."""
    union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return typing.get_args(annotation) if union else (annotation,)


@dataclasses.dataclass(frozen=True)
class Settings:
    """Checks each field against its annotation and bounds, so that a bad option fails before any work."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def pick(cls, options: Mapping[str, Any]) -> Self:
        """The settings made of those `options` that this class owns."""
        return cls(**{name: options[name] for name in cls.names() if name in options})

    def as_dict(self) -> dict[str, Any]:
        """The fields as JSON values."""
        return json.loads(json.dumps(dataclasses.asdict(self), default=str))

    @property
    def files(self) -> list[Path]:
        """The files that these settings name for reading."""
        return []


def word_files(*given: str | Path | WordList | None) -> list[Path]:
    """The files among options that take words."""
    return [Path(one) for one in given if isinstance(one, str | Path) and one not in ("auto", "none")]


def refuse_unknown(options: Mapping[str, Any], owners: typing.Iterable[type[Settings]], where: str) -> None:
    """Raise for an option that none of `owners` has: ignoring it would give a model that the user did not ask for."""
    known = [name for owner in owners for name in owner.names()]
    for name in options:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1, cutoff=0.75)
            raise InputError(f"{flag(name)} is not an option of {where}." + (f" Try {flag(*close)}." if close else ""))


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    kinds = alternatives(field.type)
    if value is None and type(None) in kinds:
        return None
    for kind in kinds:
        converted = _converted(kind, value)
        if converted is not None:
            break
    else:
        wanted = _described(kinds[0]) + (", or a list of words, each a str" if WordList in kinds else "")
        raise InputError(f"{flag(field.name)} cannot be {reprlib.repr(value)}. Give {wanted}.")
    minimum, maximum = field.metadata.get("minimum"), field.metadata.get("maximum")
    if minimum is not None and converted < minimum:
        raise InputError(f"{flag(field.name)} must be at least {minimum:,}, not {value}.")
    if maximum is not None and converted > maximum:
        raise InputError(f"{flag(field.name)} must be at most {maximum:,}, not {value}.")
    return converted


def _converted(kind: Any, value: Any) -> Any:
    """`value` as a plain `kind`, or None if it is not one."""
    if kind is WordList:
        return WordList.of(value)
    if typing.get_origin(kind) is Literal:
        return value if isinstance(value, str) and value in typing.get_args(kind) else None
    if typing.get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        converted = tuple(_converted(typing.get_args(kind)[0], item) for item in items)
        return None if None in converted else converted
    if kind is Path or kind is str:
        return kind(value) if isinstance(value, str | os.PathLike) else None
    if isinstance(value, bool):
        return value if kind is bool else None
    if kind is int:
        return int(value) if isinstance(value, numbers.Integral) else None
    if kind is float:
        return float(value) if isinstance(value, numbers.Real) and math.isfinite(value) else None
    return None


def _described(kind: Any) -> str:
    if typing.get_origin(kind) is Literal:
        return "one of " + ", ".join(map(str, typing.get_args(kind)))
    return {int: "a whole number", float: "a finite number", bool: "True or False", Path: "a path"}.get(kind, "text")
