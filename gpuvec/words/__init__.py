"""Which word is this? All of that question is answered here.

`normalizer.Normalizer` is the one function from a spelling to its word. Its rules come from `lemmas` and `letters`, and
`veto.settled` adds what a corpus shows, with `usage`, `merging`, `renaming` and `grammar_words`. `lookup.readings`
lists what a typed query may mean. A corpus answers it from its `word_table`, and a model from its `lexicon`.
"""
