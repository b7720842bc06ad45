"""Operations on the rows of a matrix, which several stages share."""

import numpy as np

_EPSILON = np.float32(1e-9)  # added to a length, so that a row of zeros stays zero
_HALF_BITS_IN_PLACE = np.uint32(0x8FFF_E000).view(np.int32)  # the sign, and the 15 other bits of a float16
_EXPONENT_CORRECTION = np.float32(2.0 ** (127 - 15))  # the two formats' exponents have these biases


def widened(values: np.ndarray) -> np.ndarray:
    """Return finite float16 values as float32, and any other array as it is.

    Moving the bits into place is three times as fast as `astype`, which converts one number at a time.
    """
    if values.dtype != np.float16:
        return values
    bits = np.left_shift(values.view(np.int16), 13, dtype=np.int32)
    bits &= _HALF_BITS_IN_PLACE
    floats = bits.view(np.float32)
    floats *= _EXPONENT_CORRECTION
    return floats


def blocks(size: int, length: int = 1024) -> list[slice]:
    """Return slices that together cover `size` rows, `length` at a time. There is always at least one.

    A block of the default length stays in the processor's cache.
    """
    return [slice(start, start + length) for start in range(0, max(1, size), length)]


def unit(rows: np.ndarray) -> np.ndarray:
    """Return the rows scaled to length 1."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return rows / (lengths[:, None] + _EPSILON)


def mean_centred(rows: np.ndarray) -> np.ndarray:
    """Return each row minus the mean of its own entries, which says nothing of a word's meaning."""
    rows = widened(rows)
    return rows - rows.mean(axis=1, keepdims=True)


def centre(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted mean of the rows.

    With √count for weights it is a typical word's vector: neither rare nor common words dominate it.
    """
    shares = weights / weights.sum()
    return np.sum([shares[block] @ widened(rows[block]) for block in blocks(len(rows))], axis=0)


def summed_runs(rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return the sum of each run of consecutive rows, given the index at which each run starts.

    This is `np.add.reduceat`, written for the case where nearly all runs are short.
    """
    sums = rows[starts]
    lengths = np.diff(starts, append=len(rows))
    for offset in range(1, lengths.max(initial=0)):
        is_longer = lengths > offset
        sums[is_longer] += rows[starts[is_longer] + offset]
    return sums
