"""Made-up text whose sentences each keep to a topic, so that word2vec has something to learn."""

import itertools

import numpy as np

WORDS = ["".join(letters) for letters in itertools.product("bdfgklmp", "aeiou", "rstvz", "ao")]
TOPICS = 8
_PENN = ["NN", "NN", "NN", "VB", "JJ", "RB", "NN"]


def topic(word):
    return WORDS.index(word.partition("-")[0]) % TOPICS


def sentences(seed, count=3000):
    rng = np.random.default_rng(seed)
    for subject in rng.integers(TOPICS, size=count):
        weights = np.where(np.arange(len(WORDS)) % TOPICS == subject, 20, 1) / (20 + np.arange(len(WORDS)))
        yield [WORDS[word] for word in rng.choice(len(WORDS), 12, p=weights / weights.sum())]


def write_tagged(path, seed):
    """In ukWaC's format."""
    tags = dict(zip(WORDS, itertools.cycle(_PENN)))
    lines = ("<s>\n" + "".join(f"{w}\t{tags[w]}\t{w}\n" for w in sentence) + "</s>\n" for sentence in sentences(seed))
    path.write_text(f'<text id="1">\n{"".join(lines)}</text>\n')
    return path


def write_pairs(path):
    """Two words score 1 if they share a topic."""
    pairs = itertools.combinations(WORDS[:30], 2)
    path.write_text("".join(f"{word}\t{other}\t{int(topic(word) == topic(other))}\n" for word, other in pairs))
    return path


def write_vectors(path, words, seed=0):
    vectors = np.random.default_rng(seed).normal(0.2, 1, (len(words), 100)).round(3)
    lines = (f"{word} {' '.join(map(str, vector))}\n" for word, vector in zip(words, vectors, strict=True))
    path.write_text(f"{len(words)} 100\n{''.join(lines)}")
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def prose():
    """Documents of one topic each, with function words, commas, names, and words that are spelt alike."""
    rng, names = np.random.default_rng(1), {word: word.capitalize() for word in WORDS[::5]}
    lines = [WORDS[1:3] * 2] * 9
    for sentence in sorted(sentences(0, 1200), key=lambda sentence: topic(sentence[0])):
        words = [
            word + "ness" if rng.random() < 0.1 and word not in names else names.get(word, word) for word in sentence
        ]
        lines.append([token for word in words for token in (word, *rng.choice(["the", "and", ","], rng.integers(2)))])
    return [" ".join(" ".join(line) + " ." for line in lines[start : start + 20]) for start in range(0, len(lines), 20)]
