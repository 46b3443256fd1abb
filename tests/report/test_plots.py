import pytest
from matplotlib.figure import Figure

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.storage import Step
from gpuvec.errors import InputError
from gpuvec.report import plots
from tests.models import model_of


@pytest.fixture
def model():
    return model_of([[1, 0, 3], [-2, 5, 0]], ["$x^$", "cat"], ["$\\no$", "pet", "y" * 10_000])


def labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_a_profile_has_a_bar_for_each_strong_dimension_and_no_formula(model, tmp_path):
    figure = plots.plot_profile(model, "$x^$")
    (ax,) = figure.axes
    assert labels(ax.yaxis) == ["y" * 47 + "…", "$\\no$: $x^$"]
    assert [bar.get_width() for bar in ax.patches] == [3, 1]
    plots.save(figure, tmp_path / "profile.svg")  # Either word would fail to parse as mathtext.
    assert "<svg" in (tmp_path / "profile.svg").read_text(encoding="utf-8")


def test_a_heat_map_shows_each_words_strongest_or_the_named_dimensions(model):
    figure = plots.plot_heatmap(model, ["Cat", "$x^$"], top=1)
    ax = figure.axes[0]
    assert labels(ax.yaxis) == ["cat", "$x^$"] and ax.collections[0].get_array().tolist() == [[5, 0], [0, 3]]
    assert figure._repr_png_().startswith(b"\x89PNG")
    own = Figure().subplots()
    assert plots.plot_heatmap(model, ["cat"], ["$\\no$"], ax=own) is own.figure
    assert own.collections[0].get_array().tolist() == [[-2]]


def test_a_scale_has_a_bar_for_each_word():
    scale = model_of([[1, 0], [0, 1], [3, 4]], ["low", "high", "middle"]).scale("low", "high")
    (ax,) = plots.plot_scale(scale, ["low", "middle"]).axes
    assert labels(ax.yaxis) == ["middle", "low"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0.2 / 2**0.5, -1 / 2**0.5])


def test_convergence_comes_from_the_basis():
    basis = Basis(["a"], [1], (Step("select", {"convergence": [9, 7, 7]}, []),))
    assert plots.plot_convergence(basis).axes[0].lines[0].get_ydata().tolist() == [9, 7, 7]
    with pytest.raises(InputError, match="bpso"):
        plots.plot_convergence(Basis(["a"], [1]))


def test_an_unreadable_plot_or_an_unknown_suffix_is_refused(model, tmp_path):
    with pytest.raises(InputError, match="200 words"):
        plots.plot_heatmap(model, ["cat"] * 201)
    with pytest.raises(InputError, match="png"):
        plots.save(Figure(), tmp_path / "plot.doc")
