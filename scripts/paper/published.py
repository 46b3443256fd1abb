"""What Pakzad and Analoui (2022) report, on ukWaC1 and ukWaC4."""

# A similarity set is recognised by how its file's name starts.
SETS = {"men": "MEN", "rg": "RG-65", "simlex": "SimLex"}

# Dimensions, then ρ×100 on MEN, RG-65 and SimLex.
FIGURES = {
    "first": {
        "baseline": (5000, 66.89, 56.96, 26.22),
        "A": (5000, 68.62, 62.70, 27.66),
        "IR": (3770, 68.29, 63.41, 26.31),
        "FR": (3359, 68.83, 63.69, 27.84),
        "BA": (1000, 67.36, 60.15, 27.00),
        "BFR": (1000, 66.75, 64.92, 27.23),
        "SA": (1000, 66.26, 59.72, 26.72),
        "SFR": (1000, 67.13, 68.46, 25.08),
        "SA+G": (1085, 71.58, 69.08, 26.92),
        "SA+G_c": (1020, 72.36, 71.69, 27.30),
        "SFR+G": (None, 66.89 + 4.66, 56.96 + 14.73, 26.22 + 1.08),  # Given as gains on the baseline.
    },
    "second": {
        "A": (5000, 68.42, 61.77, 27.76),
        "IR": (3697, 68.38, 58.98, 27.37),
        "FR": (3379, 68.56, 61.21, 27.62),
        "BA": (1000, 66.38, 61.53, 25.60),
        "BFR": (1000, 67.07, 65.18, 27.04),
        "SA": (1000, 66.65, 57.12, 25.92),  # As in table 4. Tables 5 and 6 give 25.29 on SimLex.
        "SFR": (1000, 68.95, 62.83, 28.05),
        "SA+G": (1087, 71.74, 67.51, 26.73),
        "SA+G_c": (1020, 72.25, 69.46, 27.36),
    },
}
for figures in FIGURES.values():
    figures["SA+published G_c"] = figures["SA+G_c"]

TRIPLE_SIZE = 4867
GOLDEN_SIZES = {"first": 85, "second": 87}
COMMON_GOLDEN_WORDS = """coventry intellectual philosophy contemporary outcome oxford dr player dynamic guess objective
moment suggest station take wing aircraft prime announce several""".split()  # noqa: SIM905
INTERPRETABILITY = {"SA+G_c": 52.60, "SA+published G_c": 52.60, "A": 52.37, "fastText": 28.97, "word2vec": 27.36}


def set_name(file_name: str) -> str:
    return next((name for start, name in SETS.items() if file_name.lower().startswith(start)), file_name)


def dimensions(corpus: str, vectors: str) -> int | None:
    return FIGURES[corpus].get(vectors, (None,))[0]


def rho(corpus: str, vectors: str, benchmark: str) -> float | None:
    figures = FIGURES[corpus].get(vectors)
    return dict(zip(SETS.values(), figures[1:], strict=True)).get(benchmark) if figures else None
