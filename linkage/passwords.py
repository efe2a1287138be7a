"""Keep a database's password out of everything that is shown."""

import re

# One slash will do, as a URL that was taken for a path has lost the other.
_SCHEME = r"\b[a-z][\w+]+:/+"
_IN_URL = re.compile(rf"({_SCHEME}[^:/]*):.*@", re.IGNORECASE)
_AS_KEYWORD = re.compile(r"((?:^|[?&;\s])\w*(?:password|pwd|secret) ?=).*", re.IGNORECASE)


def is_url(text: str) -> bool:
    return re.match(_SCHEME, text, re.IGNORECASE) is not None


def without_password(address: str) -> str:
    """It hides too much rather than too little, as the address may be mistyped.

    >>> without_password("postgresql://ann:p@ss/word@host/register?sslpassword=x")
    'postgresql://ann@host/register?sslpassword=...'
    """
    return _IN_URL.sub(r"\1@", _AS_KEYWORD.sub(r"\1...", address))
