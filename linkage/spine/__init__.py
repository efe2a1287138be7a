"""A population spine: deliveries are added over the years, and every entity keeps its id."""

from linkage.spine.catalog import Step
from linkage.spine.spine import Refit, Spine

__all__ = ["Refit", "Spine", "Step"]
