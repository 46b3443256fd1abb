"""Each method as data: its stages, and its own defaults for their options. Help and resuming read these too."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gpuvec.settings.base import Settings, option
from gpuvec.settings.count import CountSettings
from gpuvec.settings.embed import SMOOTHING, EmbedSettings
from gpuvec.settings.families import NEAR
from gpuvec.settings.select import BASIS_SIZE, CandidateSettings, SelectSettings
from gpuvec.settings.spectral import SpectralSettings


@dataclass(frozen=True)
class Scaled:
    """A default that follows the corpus's tokens and the model's dimensions. `text` says how, in the help."""

    text: str
    value: Callable[[int, int], Any]

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Recipe:
    """`stages` follow the reading of the text, and are methods of `pipeline.job.Job`. `owners` are their settings.

    `effort` is about the seconds that those stages take on one core for 30 million tokens, where a GPU can help.
    `optional` has the stages that run only when an option is given, each with that option.
    """

    stages: tuple[str, ...]
    owners: tuple[type[Settings], ...]
    defaults: Mapping[str, Any]
    effort: float = 0
    optional: Mapping[str, str] = field(default_factory=dict)

    def stages_for(self, given: Collection[str]) -> list[str]:
        """The stages that run when these options are given."""
        return [stage for stage in self.stages if stage not in self.optional or self.optional[stage] in given]

    def options(self, given: Mapping[str, Any], tokens: int = 0, dims: int = BASIS_SIZE) -> dict[str, Any]:
        """The defaults, overridden by the options that the user gave."""
        defaults = self.defaults.items()
        return {name: it.value(tokens, dims) if isinstance(it, Scaled) else it for name, it in defaults} | dict(given)


# A word seen once or twice has a vector of noise, but a tiny corpus has little else.
_LEAST_COUNT = Scaled("5, or less under 160,000 tokens", lambda tokens, _: min(5, 1 + tokens // 40_000))
# The shift drops weak associations. With little text or few dimensions, many words would have none left.
_EXPLICIT_SHIFT = Scaled(
    f"0.8, or less under 2,000,000 tokens or {BASIS_SIZE:,} dimensions",
    lambda tokens, dims: round(0.8 * min(tokens / 2_000_000, dims / BASIS_SIZE, 1), 2),
)

RECIPES = {
    "anchored": Recipe(
        ("anchored", "suggest_base", "join_base", "align"),
        (CountSettings, EmbedSettings),
        {
            "decay": 1.1,
            "window": 5,
            "distance": "vocabulary",
            "families": "all",
            "vocabulary": 200_000,
            "contexts": 45_000,
            "min_count": _LEAST_COUNT,
            "function_words": True,
            "phrases": "auto",
            "smoothing": SMOOTHING,
            "shift": NEAR.shift,
        },
        effort=12,
        optional={"join_base": "base", "align": "like"},
    ),
    "explicit": Recipe(
        ("count", "fill_basis", "explicit"),
        (CountSettings, CandidateSettings, EmbedSettings),
        {
            "decay": 0.05,
            "min_count": _LEAST_COUNT,
            "smoothing": 0.75,
            "shift": _EXPLICIT_SHIFT,
            "spread": True,
            "candidates": Scaled(f"3 x dims, at least {3 * BASIS_SIZE:,}", lambda _, dims: 3 * max(dims, BASIS_SIZE)),
        },
        effort=14,
    ),
    "six-step": Recipe(("count", "six_step_basis", "explicit"), (CountSettings, SelectSettings), {}, effort=1500),
    "spectral": Recipe(("spectral",), (SpectralSettings,), {"normalize": "stem"}),
}


@dataclass(frozen=True)
class CountRecipeSettings(Settings):
    method: Literal["anchored", "explicit", "six-step"] = option("six-step", "Count as this method of `build` does.")
