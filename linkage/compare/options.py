"""Check the options that a job gives a comparator."""

from linkage.errors import InputError


def require_count(option: str, value: object, most: int) -> None:
    if not isinstance(value, int) or not 1 <= value <= most:
        raise InputError(f"Option {option} is {value!r}. Give a whole number from 1 to {most:,}.")
