"""Word vectors that you can read: every dimension is a word.

Each name is imported when it is first used, so `import gpuvec` is quick.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from gpuvec.errors import GpuvecError, InputError, ResourceError, UnknownWordError

if TYPE_CHECKING:
    from gpuvec.analysis.evidence import evidence
    from gpuvec.artifacts.basis import Basis
    from gpuvec.artifacts.corpus import Corpus
    from gpuvec.artifacts.matrix import Matrix
    from gpuvec.estimators.explanation import explain_classifier, explain_prediction
    from gpuvec.estimators.vectorizer import TextVectorizer
    from gpuvec.evaluation import as_model, evaluate, read_set
    from gpuvec.evaluation.comparison import compare
    from gpuvec.interchange.export import export
    from gpuvec.model.model import Model
    from gpuvec.pipeline.build import build
    from gpuvec.pipeline.name import name
    from gpuvec.pipeline.stages import count, embed, ingest, load, select
    from gpuvec.pipeline.studies import compare_groups, place_texts, senses, trend
    from gpuvec.report.concordance import plot_concordance
    from gpuvec.report.page import write_report
    from gpuvec.report.plots import plot_convergence, plot_heatmap, plot_profile, plot_scale
    from gpuvec.selection.cosine_error import cosine_error
    from gpuvec.selection.leave_one_out import leave_one_out

__version__ = "0.3.0"

if "OMPI_COMM_WORLD_SIZE" in os.environ:
    # Numba would start colorama, which writes an escape code on exit to the terminal that Open MPI gives each rank.
    os.environ.setdefault("NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING", "1")

_HOMES = {
    "artifacts.basis": ["Basis"],
    "artifacts.corpus": ["Corpus"],
    "interchange.export": ["export"],
    "artifacts.matrix": ["Matrix"],
    "model.model": ["Model"],
    "estimators.explanation": ["explain_classifier", "explain_prediction"],
    "estimators.vectorizer": ["TextVectorizer"],
    "evaluation": ["as_model", "evaluate", "read_set"],
    "evaluation.comparison": ["compare"],
    "pipeline.build": ["build"],
    "pipeline.name": ["name"],
    "report.concordance": ["plot_concordance"],
    "analysis.evidence": ["evidence"],
    "report.page": ["write_report"],
    "report.plots": ["plot_convergence", "plot_heatmap", "plot_profile", "plot_scale"],
    "selection.cosine_error": ["cosine_error"],
    "selection.leave_one_out": ["leave_one_out"],
    "pipeline.studies": ["compare_groups", "place_texts", "senses", "trend"],
    "pipeline.stages": ["count", "embed", "ingest", "load", "select"],
}

__all__ = [
    "Basis", "Corpus", "GpuvecError", "InputError", "Matrix", "Model", "ResourceError", "TextVectorizer",
    "UnknownWordError", "as_model", "build", "compare", "compare_groups", "cosine_error", "count", "embed",
    "evaluate", "evidence", "explain_classifier", "explain_prediction", "export", "ingest", "leave_one_out", "load",
    "name", "place_texts", "plot_concordance", "plot_convergence", "plot_heatmap", "plot_profile", "plot_scale",
    "read_set", "select", "senses", "trend", "write_report",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = found = getattr(importlib.import_module(f"gpuvec.{home}"), name)
            return found
    raise AttributeError(f"module 'gpuvec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
