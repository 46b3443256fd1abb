"""Parts of speech, spelt as a suffix: bank-n, bank-v, green-j, soon-r."""

TAGS = {"n": "noun", "v": "verb", "j": "adjective", "r": "adverb"}

_UNIVERSAL = {"NOUN": "n", "PROPN": "n", "VERB": "v", "ADJ": "j", "ADV": "r"}
# Penn, TreeTagger (VV, VB, VH) and Brown (NR) tags, by their first two letters.
_ENGLISH = {"NN": "n", "NP": "n", "NR": "n", "VB": "v", "VV": "v", "VH": "v", "JJ": "j", "RB": "r"}


def coarse(tag: str) -> str:
    """n, v, j or r for a Universal, Penn, TreeTagger or Brown tag; "" for any other part of speech."""
    tag = tag.upper()
    return _UNIVERSAL.get(tag) or _ENGLISH.get(tag[:2], "")


def join(word: str, tag: str) -> str:
    return f"{word}-{tag}" if tag else word


def split(word: str) -> tuple[str, str]:
    """The word without its tag, and the tag or ""."""
    return (word[:-2], word[-1]) if len(word) > 2 and word[-2] == "-" and word[-1] in TAGS else (word, "")


def quotas(total: int, shares: dict[str, int]) -> dict[str, int]:
    """`total` places divided in proportion to `shares`, by largest remainder."""
    whole = sum(shares.values())
    places = {name: total * share // whole for name, share in shares.items()}
    by_remainder = sorted(shares, key=lambda name: -(total * shares[name] % whole))
    for name in by_remainder[: total - sum(places.values())]:
        places[name] += 1
    return places
