"""Look records up in a register, with the linker's own cleaning, passes, comparators and model."""

from linkage.search.register import Register

__all__ = ["Register"]
