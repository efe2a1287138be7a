"""Align networks: find the nodes that are the same entity, from whom they are joined to."""

from linkage.align.pipeline import align
from linkage.align.result import Alignment

__all__ = ["Alignment", "align"]
