"""How well `gpuvec.senses` recovers labelled senses, beside the same clustering of MiniLM's vectors.

SENSES is a CSV with the columns word, sense and text, such as one made from CoarseWSD-20 (Loureiro, Rezaee, Pilehvar
and Camacho-Collados 2021). The score is the adjusted Rand index: 1 is agreement, and 0 is chance.

--peer needs `pip install onnxruntime tokenizers huggingface_hub`. MiniLM's sentence vectors get the same smoothing,
topics, merging and assignment. Their likeness is a plain cosine, so the peer gets its best threshold on these words.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import gpuvec
from gpuvec.analysis import induction
from gpuvec.linalg.lengths import unit_rows

PEER = "Xenova/all-MiniLM-L6-v2"
THRESHOLDS = np.arange(0.05, 0.8, 0.05).round(2).tolist()


def encode(texts: list[str]) -> np.ndarray:
    """The mean of MiniLM's token vectors for each text."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(PEER, "tokenizer.json"))
    tokenizer.enable_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(PEER, "onnx/model.onnx"), options)
    order, means = np.argsort(list(map(len, texts))), []
    for batch in np.array_split(order, len(order) // 32 + 1):
        ids = np.array([encoding.ids for encoding in tokenizer.encode_batch([texts[row] for row in batch])])
        mask = (ids > 0).astype(np.int64)
        states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        means.append((states * mask[..., None]).sum(axis=1) / mask.sum(axis=1, keepdims=True))
    return np.concatenate(means)[np.argsort(order)].astype(np.float32)


def peer_scores(vectors: np.ndarray, senses: np.ndarray) -> list[float]:
    """For each of the THRESHOLDS, and then when told the number of senses."""
    vectors = unit_rows(vectors)
    topics = induction.Topics(vectors[np.random.default_rng(0).permutation(len(vectors))[: induction.SAMPLE]])
    likeness, cosines = topics.cosines(topics.sample), np.ones(len(topics.sizes))
    merged = (induction.merged(likeness, topics.sizes, cosines, until) for until in [*THRESHOLDS, len(set(senses))])
    return [adjusted_rand_score(senses, topics.assign(vectors, members)) for members in merged]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("senses", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument(
        "--peer", type=Path, metavar="CACHE.npy", help="Also score MiniLM, whose vectors are kept here."
    )
    args = parser.parse_args()
    labelled, model, rows = pd.read_csv(args.senses), gpuvec.load(args.model), {}
    for word, own in labelled.groupby("word"):
        found = gpuvec.senses(own[["text"]], word, model, language="en")
        score = adjusted_rand_score(own["sense"].to_numpy()[found.uses.documents], found.uses.senses)
        rows[word] = {"sentences": len(own), "senses": own["sense"].nunique(), "found": len(found), "gpuvec": score}
    table = pd.DataFrame(rows).T
    if args.peer:
        if not args.peer.exists():
            np.save(args.peer, encode(labelled["text"].tolist()))
        vectors = np.load(args.peer)
        vectors -= vectors.mean(axis=0)
        scores = np.array([peer_scores(vectors[own.index], own["sense"]) for _, own in labelled.groupby("word")])
        best = scores[:, :-1].mean(axis=0).argmax()
        table[f"MiniLM, at {THRESHOLDS[best]}"], table["MiniLM, told"] = scores[:, best], scores[:, -1]
    table.loc["mean"] = table.mean()
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
