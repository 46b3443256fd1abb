"""Figure 3: the words of C by WF and WS, NZ and WF, and NZ and WS, and a table of each set's features."""

import numpy as np
import published
from matplotlib.figure import Figure
from study import Study, main

from gpuvec.selection.rules.features import NAMES, NZ, WF, WS
from gpuvec.selection.rules.rulebook import Rulebook

PLOTS = ((WF, WS), (NZ, WF), (NZ, WS))


def figure3(study: Study) -> None:
    features = study.first.features
    initial, final = Rulebook.of(study.first.basis("FR")).apply(features)
    groups = {"rejected": (~initial, "0.75"), "only in IR": (initial & ~final, "tab:orange"), "FR": (final, "tab:blue")}
    figure = Figure(figsize=(15, 5), layout="constrained")
    for axes, (x, y) in zip(figure.subplots(1, 3), PLOTS, strict=True):
        for name, (words, colour) in groups.items():
            axes.scatter(*features.values[words][:, [x, y]].T, s=4, color=colour, linewidths=0, label=name)
        scales = ["log" if feature == WF else "linear" for feature in (x, y)]
        axes.set(xlabel=NAMES[x], ylabel=NAMES[y], xscale=scales[0], yscale=scales[1])
    figure.axes[0].legend(markerscale=4)
    figure.savefig(study.output / "figure3.png", dpi=120)

    everything, in_a = np.ones(len(features), bool), np.arange(len(features)) < features.a_size
    sets = {"C": everything, "A": in_a, "Triple": features.in_triple, "A ∩ Triple": in_a & features.in_triple}
    rows = []
    for name, words in (sets | {"IR": initial, "FR": final}).items():
        ranges = np.quantile(features.values[words], [0, 0.5, 1], axis=0).T
        claimed = published.TRIPLE_SIZE if name == "Triple" else published.dimensions("first", name)
        rows.append([name, words.sum(), claimed, *("{:,.0f} / {:,.0f} / {:,.0f}".format(*row) for row in ranges)])
    caption = "Figure 3: the least, median and largest value of each feature."
    study.write("figure3", ["set", "words", "published", *NAMES], rows, caption)


if __name__ == "__main__":
    main(figure3)
