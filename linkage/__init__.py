"""Multi-criteria record linkage."""
