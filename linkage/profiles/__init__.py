"""Match rich profiles, and measure how well each method and each feature does it."""

from linkage.profiles.classifiers import classifiers
from linkage.profiles.friends import with_friends_of_friends
from linkage.profiles.preset import profile_job
from linkage.profiles.study import Study, compare_methods, default_methods

__all__ = [
    "Study",
    "classifiers",
    "compare_methods",
    "default_methods",
    "profile_job",
    "with_friends_of_friends",
]
