"""Our blockers, comparators and classifier, for use inside a recordlinkage pipeline."""

from linkage.adapters.blockers import AnyOf, Block, RareWords, SortedNeighbourhood
from linkage.adapters.classifier import Classifier
from linkage.adapters.features import Compare, Similarity

__all__ = [
    "AnyOf",
    "Block",
    "Classifier",
    "Compare",
    "RareWords",
    "Similarity",
    "SortedNeighbourhood",
]
