import numpy as np
import pytest

from w2h.compact import CompactMatrix
from w2h.matrices import widened


def test_every_finite_half_is_widened_exactly():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    finite = halves[np.isfinite(halves)]
    assert widened(finite).tobytes() == finite.astype(np.float32).tobytes()


@pytest.mark.parametrize("is_decoded", [False, True])
def test_a_compact_matrix_reads_as_the_whole_one(is_decoded):
    rng = np.random.default_rng(0)
    rows = np.sort(rng.choice(3000, 1500, replace=False))
    whole = np.zeros((3000, 5))
    whole[rows] = rng.normal(size=(1500, 5))
    compact = CompactMatrix.of_rows(whole[rows], rows, len(whole))
    assert compact.values.shape == (1501, 5)
    vector = rng.normal(size=5).astype(np.float32)
    for matrix, expected in [(compact, whole), (compact.exp(), np.exp(whole))]:
        if is_decoded:
            matrix.decode_all()
        asked = rng.integers(-1, 3000, (40, 3))
        assert len(matrix) == 3000
        assert matrix[asked].dtype == np.float32
        np.testing.assert_allclose(matrix[asked], expected[asked], rtol=3e-3, atol=1e-6)
        np.testing.assert_allclose(matrix @ vector, expected @ vector, rtol=1e-2, atol=0.05)
