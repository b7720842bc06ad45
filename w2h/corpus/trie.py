"""The trie in which both terms and the wordings of patterns are looked up."""

from collections.abc import Iterable, Sequence


def build_trie(sequences: Iterable[Sequence[int]]) -> tuple[dict[tuple[int, int], int], list[int]]:
    """The node that each (node, symbol) leads to, from the root 0; and the node where each sequence ends."""
    moves: dict[tuple[int, int], int] = {}
    ends = []
    for sequence in sequences:
        node = 0
        for symbol in sequence:
            node = moves.setdefault((node, symbol), len(moves) + 1)
        ends.append(node)
    return moves, ends
