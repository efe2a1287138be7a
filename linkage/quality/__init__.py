"""Measure a linkage: against the truth, from a reviewed sample, and by subgroup."""

from linkage.quality.evaluation import Evaluation, evaluate
from linkage.quality.sample import draw_sample

__all__ = ["Evaluation", "draw_sample", "evaluate"]
