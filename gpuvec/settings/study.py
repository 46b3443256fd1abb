"""How a word's uses are compared between groups of documents, or over time."""

from dataclasses import dataclass

from gpuvec.settings.base import Settings, option
from gpuvec.settings.conditions import WHERE, parse_conditions

NO_CLUSTER = "none"

_GROUPS = "The values to compare: Green,Blue, or ranges: 1880..1929,1970.. Default: all."
_STEP = "The length of a period: 10, or for dates 10 (years), 3m, 2w or 1d. Default: about ten periods."


@dataclass(frozen=True)
class UnitSettings(Settings):
    cluster: str | None = option(
        None,
        f"The field whose documents are not independent, such as speaker, or {NO_CLUSTER}. Default: every field that "
        "goes with the groups or with time.",
    )
    where: tuple[str, ...] = option((), WHERE)

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_conditions(self.where)


@dataclass(frozen=True)
class StudySettings(UnitSettings):
    control: tuple[str, ...] = option((), "A field to hold fixed. Repeat it for more.")
    permutations: int = option(999, "How many times the labels are shuffled.", minimum=19, maximum=99_999)
    min_count: int = option(10, "Search only words with this many uses in each of two groups, or eras.", minimum=1)
    fdr: float = option(0.05, "The share of false discoveries to allow.", minimum=0, maximum=1)
    top: int = option(10, "How many words and dimensions to show.", minimum=1)
    seed: int = option(0, "For the shuffles.", minimum=0)


@dataclass(frozen=True)
class GroupSettings(StudySettings):
    groups: tuple[str, ...] = option((), _GROUPS)
    slope: bool | None = option(
        None, "Fit a slope to the numbers of --by. Default: if they are fractions, or have more than ten values."
    )


@dataclass(frozen=True)
class TrendSettings(StudySettings):
    step: str | float | None = option(None, _STEP)


@dataclass(frozen=True)
class BreakdownSettings(UnitSettings):
    groups: tuple[str, ...] = option((), _GROUPS)
    step: str | float | None = option(None, _STEP)


@dataclass(frozen=True)
class SenseSettings(BreakdownSettings):
    senses: int | None = option(
        None, "How many senses to part the uses into. Default: as many as they show.", minimum=1, maximum=20
    )
