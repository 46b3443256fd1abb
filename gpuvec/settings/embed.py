"""How a matrix and a basis become vectors."""

from dataclasses import dataclass
from typing import Literal

from gpuvec.settings.base import Settings, option

ANCHORED_DIMS, MAX_ANCHORED_DIMS = 300, 5000


@dataclass(frozen=True)
class EmbedSettings(Settings):
    method: Literal["explicit", "anchored"] = option("explicit", "A value is PPMI with the word, or closeness to it.")
    dims: int | None = option(None, "Add dimensions to the basis until there are this many.", minimum=1)
    seed: int = option(0, "Kept in the model's record. Neither method draws random numbers.", minimum=0)
