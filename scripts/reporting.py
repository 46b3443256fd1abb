"""Tables that the scripts print and save."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from gpuvec.artifacts.tables import spreadsheet_safe


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(_cell(value).replace("|", "\\|") for value in line) + " |" for line in lines)


def write_table(stem: Path, header: Sequence[str], rows: Sequence[Sequence[object]], caption: str = "") -> None:
    """Print a table, and save it as `stem`.md and `stem`.csv."""
    text = f"{caption}\n\n{markdown(header, rows)}\n".lstrip()
    stem.parent.mkdir(parents=True, exist_ok=True)
    Path(f"{stem}.md").write_text(text, encoding="utf-8")
    with Path(f"{stem}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [spreadsheet_safe(value) if isinstance(value, str) else value for value in row] for row in [header, *rows]
        )
    print(text)


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
