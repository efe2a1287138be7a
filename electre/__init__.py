"""Electre Tri: sort alternatives into ordered classes, and learn the model from examples.

Importing this package loads numpy alone; scipy, PuLP, scikit-learn and matplotlib load on use.
"""

from typing import Any

from electre.fitting import Fit, fit
from electre.model import Model
from electre.profiles import fit_profiles
from electre.refine import refine
from electre.thresholds import fit_thresholds
from electre.weights import fit_weights

__all__ = [
    "ElectreTri",
    "Fit",
    "Model",
    "fit",
    "fit_profiles",
    "fit_thresholds",
    "fit_weights",
    "refine",
]


def __getattr__(name: str) -> Any:
    if name == "ElectreTri":
        from electre.estimator import ElectreTri

        return ElectreTri
    raise AttributeError(f"module 'electre' has no attribute {name!r}")
