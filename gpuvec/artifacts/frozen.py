"""What an artefact hands out without copying it. A change through these would corrupt the artefact, so it fails."""

from collections.abc import Iterable
from typing import Any, NoReturn, TypeVar

import numpy as np

from gpuvec.errors import InputError

Item = TypeVar("Item")


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


class FrozenList(list[Item]):
    """A list that refuses to change. Its slices, sums and `copy()` are plain lists."""

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise InputError("This list is read-only, because it is part of a model, matrix or basis. Change a .copy().")

    append = clear = extend = insert = pop = remove = reverse = sort = __setitem__ = __delitem__ = _refuse

    # As with a tuple, `names += more` gives the caller a new object.
    def __iadd__(self, other: Iterable[Item]) -> list[Item]:  # type: ignore[override,misc]
        return [*self, *other]

    def __imul__(self, times: int) -> list[Item]:  # type: ignore[override,misc]
        return self * times

    def __copy__(self) -> list[Item]:
        return self.copy()

    def __reduce__(self) -> tuple[type, tuple[list[Item]]]:
        return FrozenList, (self.copy(),)
