"""How a matrix and a basis become vectors."""

from dataclasses import dataclass
from typing import Literal

from gpuvec.settings.base import Settings, option
from gpuvec.settings.families import NEAR

ANCHORED_DIMS, MAX_ANCHORED_DIMS = 500, 5000
SMOOTHING = 0.85


@dataclass(frozen=True)
class EmbedSettings(Settings):
    method: Literal["explicit", "anchored"] = option("explicit", "A value is PPMI with the word, or closeness to it.")
    dims: int | None = option(None, "Add dimensions to the basis until there are this many.", minimum=1)
    smoothing: float | None = option(None, f"anchored: PMI's smoothing. Default: {SMOOTHING}.", minimum=0, maximum=1)
    shift: float | None = option(
        None, f"anchored: the shift of PMI with near words. Default: {NEAR.shift}.", minimum=0, maximum=20
    )
    seed: int = option(0, "anchored: another seed starts the SVD elsewhere, to see what holds.", minimum=0)

    @property
    def association(self) -> tuple[float, float]:
        """The anchored method's smoothing and shift."""
        return SMOOTHING if self.smoothing is None else self.smoothing, NEAR.shift if self.shift is None else self.shift
