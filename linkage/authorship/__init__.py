"""Attribute texts to authors, and measure how identifiable a collection's authors are."""

from linkage.authorship.attribution import Attributions, attribute
from linkage.authorship.classifiers import (
    AuthorClassifier,
    NaiveBayesClassifier,
    PPMClassifier,
    SVMClassifier,
)
from linkage.authorship.experiments import Experiments, run_experiments

__all__ = [
    "Attributions",
    "AuthorClassifier",
    "Experiments",
    "NaiveBayesClassifier",
    "PPMClassifier",
    "SVMClassifier",
    "attribute",
    "run_experiments",
]
