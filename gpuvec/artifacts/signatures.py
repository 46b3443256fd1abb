"""A public function's arguments are checked against its annotations, so that a wrong type gets our own error."""

import functools
import inspect
import itertools
import numbers
import os
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from gpuvec.artifacts.checks import wrong_type
from gpuvec.errors import GpuvecError
from gpuvec.settings.base import alternatives

_CHECKED_ITEMS = 100
# What stands for each kind, and its name. NumPy's numbers are among the abstract ones.
_KINDS: dict[Any, tuple[Any, str]] = {
    type(None): (type(None), "None"),
    str: (str, "a str"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    os.PathLike: (os.PathLike, "a path"),
    Callable: (Callable, "a function"),
    Mapping: (Mapping, "a dict"),
    dict: (Mapping, "a dict"),
}


def type_checked(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, with our own error where it fails on an argument that its annotations rule out.

    The function runs first, so its own messages stand, and so does whatever works by duck typing.
    """
    parameters = inspect.signature(function).parameters.values()
    kinds = {one.name: one.annotation for one in parameters if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)}

    @functools.wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except GpuvecError:
            raise
        except (TypeError, AttributeError, ValueError, LookupError) as error:
            for name, value in (dict(zip(kinds, arguments, strict=False)) | options).items():
                if name in kinds and not _fits(value, kinds[name]):
                    wanted = " or ".join(dict.fromkeys(map(_described, alternatives(kinds[name]))))
                    what = f"`{name}` of {function.__name__}()"
                    raise wrong_type(what, value, wanted.removesuffix(" or None")) from error
            raise

    return checked


def _fits(value: Any, annotation: Any) -> bool:
    return any(_is_a(value, kind) for kind in alternatives(annotation))


def _is_a(value: Any, kind: Any) -> bool:
    origin = typing.get_origin(kind) or kind
    if origin in _KINDS:
        return isinstance(value, _KINDS[origin][0])
    if origin is typing.Literal:
        return isinstance(value, tuple(map(type, typing.get_args(kind))))
    if _is_collection(kind):
        items = itertools.islice(value, _CHECKED_ITEMS) if isinstance(value, list | tuple | set | dict) else ()
        return isinstance(value, Iterable) and all(_fits(item, typing.get_args(kind)[0]) for item in items)
    if name := _own_class(kind):
        return name in (base.__name__ for base in type(value).__mro__)
    return True


def _is_collection(kind: Any) -> bool:
    origin = typing.get_origin(kind)
    return isinstance(origin, type) and issubclass(origin, Iterable) and len(typing.get_args(kind)) == 1


def _own_class(kind: Any) -> str | None:
    """The name of one of our classes. One that is imported only for type checkers is known by its name alone."""
    if isinstance(kind, type):
        return kind.__name__ if kind.__module__.startswith("gpuvec.") else None
    name = getattr(kind, "__forward_arg__", kind)
    return name if isinstance(name, str) and name.isidentifier() else None


def _described(kind: Any) -> str:
    origin = typing.get_origin(kind) or kind
    if origin in _KINDS:
        return _KINDS[origin][1]
    if origin is typing.Literal:
        return "one of " + ", ".join(map(repr, typing.get_args(kind)))
    if _is_collection(kind):
        return f"a list in which each item is {' or '.join(map(_described, alternatives(typing.get_args(kind)[0])))}"
    return f"a {_own_class(kind)}"
