"""How a corpus holds its tokens: a uint32 each, in chunks."""

import numpy as np

# A token is the number of its form, plus this bit if it starts a sentence: any slice then carries its own bounds.
SENTENCE_START = np.uint32(1 << 31)
FORM_MASK = np.uint32((1 << 31) - 1)
CHUNK = 1 << 18
