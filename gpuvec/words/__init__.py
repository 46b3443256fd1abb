"""From a form, which is a token as it is written, to the word that it is counted as.

- `normalizer.Normalizer` is the one function that does this. Its rules come from `lemmas` and `letters`.
- `veto.settled` checks the rules against a corpus, with `usage`, `merging`, `renaming` and `grammar_words`.
- A corpus keeps the result in a `word_table.WordTable`, which `normalizing` builds, and a model in a `lexicon.Lexicon`.
- `lookup.readings` lists what a typed query may mean, for both.
"""
