"""Studies, given a model. TEXT is a CSV of State of the Union addresses: year, president, party."""

import argparse
import functools
from collections.abc import Iterator

import harness
from harness import Row

import gpuvec

ERAS = {"by": "year", "groups": "1880..1929,1970.."}


def measure(args: argparse.Namespace) -> Iterator[Row]:
    corpus, path = harness.artefact(args, "corpus"), harness.artefact(args, "model")
    model = gpuvec.load(path)
    for work, command, words, options in [
        ("compare, one word", "compare", ["security"], ERAS),
        ("compare, vocabulary, by president", "compare", [], {"by": "party", "groups": "Democratic,Republican"}),
        ("compare, vocabulary, by document", "compare", [], ERAS | {"groups": "..1899,1900..", "cluster": "none"}),
        ("trend, one word", "trend", ["security"], {"by": "year"}),
        ("trend, vocabulary", "trend", [], {"by": "year"}),
    ]:
        study = gpuvec.compare_groups if command == "compare" else gpuvec.trend
        call = functools.partial(study, corpus, words=words or None, model=model, **options)
        if words:
            call()  # Loads the code.
        seconds = harness.timed(lambda call=call: call().as_json())
        line = [command, corpus, *words, "--model", path, "--quiet", *harness.flags(options)]
        whole, peak = harness.process(*harness.GPUVEC, *line)
        yield Row(work, seconds, command=whole, peak_bytes=peak)
    for word in "security", "government":
        uses = len(gpuvec.senses(corpus, word, model).uses)  # Also loads the code.
        seconds = harness.timed(lambda word=word: gpuvec.senses(corpus, word, model).as_json())
        whole, peak = harness.process(*harness.GPUVEC, "senses", corpus, word, "--model", path, "--quiet")
        yield Row(f"senses, {uses:,} uses", seconds, command=whole, peak_bytes=peak)


if __name__ == "__main__":
    harness.main(measure)
