"""Figure 2: the classification tree for all words, and a table of all five trees."""

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.tree import plot_tree
from study import Study, main

from gpuvec.selection.rules import trees
from gpuvec.selection.rules.features import NAMES


def figure2(study: Study) -> None:
    features = study.first.features
    fitted = trees.fit_trees(features, study.first.settings().seed)
    tree = fitted[trees.ALL_WORDS]
    figure = Figure(figsize=(14, 8), layout="tight")
    FigureCanvasAgg(figure)
    axes = figure.subplots()
    labels = [f"label {label}" for label in tree.classes_]
    plot_tree(tree, feature_names=NAMES, class_names=labels, filled=True, impurity=False, precision=4, ax=axes)
    axes.set_title("Label 1: in A and Triple. 2: only in Triple. 3: only in A. Features are shares of their largest.")
    figure.savefig(study.output / "figure2.png", dpi=120)
    rows = [
        [name, tree.tree_.n_node_samples[0], tree.get_n_leaves(), " and ".join(map(str, rule))]
        for name, tree in fitted.items()
        for rule in trees.shared_rules({name: tree}, features) or [["none"]]
    ]
    caption = "Figure 2: each tree's rules for label 1, without its noisy branches."
    study.write("figure2", ["tree", "words", "leaves", "rule"], rows, caption)


if __name__ == "__main__":
    main(figure2)
