"""Writes fastText model files with seeded weights, in shapes that training seldom gives."""

import struct

import numpy as np
from synthetic import word

LOSSES = {"hs": 1, "ns": 2, "softmax": 3, "ova": 4}


def model_parts(
    *,
    loss="softmax",
    dim=10,
    n_labels=5,
    words=None,
    bucket=50,
    minn=2,
    maxn=3,
    word_ngrams=2,
    n_kept=None,
    version=12,
    scale=2.0,
):
    """The file's fields by name, in order. With `n_kept`, it is pruned and quantised."""
    rng = np.random.default_rng(0)
    words = [b"</s>", *(word(n).encode() for n in range(20))] if words is None else words
    labels = [f"__label__{word(n)}".encode() for n in range(n_labels)]
    counts = np.sort(rng.integers(20, 30, n_labels))[::-1].tolist()
    integers = {"magic": 793712314, "version": version, "dim": dim, "ws": 5, "epoch": 5}
    integers |= {"min_count": 1, "neg": 5, "word_ngrams": word_ngrams, "loss": LOSSES[loss]}
    integers |= {"model": 3, "bucket": bucket, "minn": minn, "maxn": maxn, "rate": 100}
    parts = {name: struct.pack("<i", value) for name, value in integers.items()}
    parts["t"] = struct.pack("<d", 1e-4)
    sizes = {"size": len(words) + n_labels, "n_words": len(words), "n_labels": n_labels}
    parts |= {name: struct.pack("<i", value) for name, value in sizes.items()}
    parts["n_tokens"] = struct.pack("<q", 1000)
    parts["n_kept"] = struct.pack("<q", -1 if n_kept is None else n_kept)
    parts["words"] = b"".join(one + struct.pack("<xqB", 77, 0) for one in words)
    pairs = zip(labels, counts, strict=True)
    parts["labels"] = b"".join(one + struct.pack("<xqB", count, 1) for one, count in pairs)

    def floats(size):
        return (rng.standard_normal(size, np.float32) * np.float32(scale)).tobytes()

    def matrix(name, n_rows):
        shape = {f"{name}_shape": struct.pack("<qq", n_rows, dim)}
        if n_kept is None:
            return {f"{name}_quantised": b"\0", **shape, name: floats(n_rows * dim)}
        n_parts = -(-dim // 3)
        fields = {f"{name}_quantised": b"\1", f"{name}_has_norms": b"\1", **shape}
        fields[f"{name}_n_codes"] = struct.pack("<i", n_rows * n_parts)
        fields[f"{name}_codes"] = rng.bytes(n_rows * n_parts)
        fields[f"{name}_quantiser"] = struct.pack("<4i", dim, n_parts, 3, dim - 3 * (n_parts - 1))
        fields[name] = floats(dim * 256)
        fields[f"{name}_norms"] = rng.bytes(n_rows) + struct.pack("<4i", 1, 1, 1, 1)
        return fields | {f"{name}_norm_values": rng.random(256, np.float32).tobytes()}

    if n_kept is not None:
        kept = np.c_[rng.choice(bucket, n_kept, replace=False), rng.permutation(n_kept)]
        parts["kept"] = kept.astype("<i4").tobytes()
    n_rows = len(words) + (bucket if n_kept is None else n_kept)
    return parts | matrix("inputs", n_rows) | matrix("outputs", n_labels)


def write_model(path, changes=(), **shape):
    """`changes` replaces fields by name; an integer is packed to the field's own size."""
    parts = model_parts(**shape)
    for name, value in dict(changes).items():
        is_number = isinstance(value, int)
        parts[name] = (
            value.to_bytes(len(parts[name]), "little", signed=True) if is_number else value
        )
    path.write_bytes(b"".join(parts.values()))
    return path
