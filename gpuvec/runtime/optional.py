"""gensim, which is installed with gpuvec only on the versions of Python for which it has wheels."""

import importlib.util
from pathlib import Path

from gpuvec.errors import ResourceError


def gensim_folder() -> Path | None:
    """Found without importing it, which takes seconds."""
    package = importlib.util.find_spec("gensim")
    return Path(package.origin).parent if package and package.origin else None


def require_gensim(purpose: str, otherwise: str = "") -> Path:
    """gensim's folder. `purpose` begins the error's sentence, and `otherwise` is a way to do without it."""
    folder = gensim_folder()
    if folder is None:
        raise ResourceError(
            f"{purpose} needs gensim, which is not installed. It comes with gpuvec on Python 3.11 to 3.13; on a later "
            f"one, try `pip install gensim`. {otherwise}".strip()
        )
    return folder
