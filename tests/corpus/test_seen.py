from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from w2h.corpus.seen import Seen
from w2h.corpus.tally import Tally


@given(st.lists(st.lists(st.integers(-3, 40) | st.integers(-(2**63), 2**63 - 1), max_size=30), max_size=8))
def test_keys_are_counted_as_a_counter_would(batches):
    seen, tally, counter = Seen(), Tally(), Counter()
    for batch in batches:
        expected = [counter.update([key]) or counter[key] - 1 for key in batch]
        assert seen.before(np.array(batch, np.int64)).tolist() == expected
        tally.add(np.array(batch, np.int64))
        assert list(zip(*tally.totals(), strict=True)) == sorted(counter.items())
