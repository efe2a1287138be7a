"""Search people by topic and by their connections, and study what privacy costs that search."""

from linkage.people.search import PeopleSearch, Weights, search_people
from linkage.people.study import Study, privacy_study

__all__ = ["PeopleSearch", "Study", "Weights", "privacy_study", "search_people"]
