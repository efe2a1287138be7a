"""How one file writes one field, where that is not just as the other files do."""

from hashlib import sha256

from pydantic import BaseModel, ConfigDict

# The form of a field whose first column is clean already. Cleaning it again could spoil it.
CLEANED = "cleaned"


class FieldLayout(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    form: str | None = None
    """What the column holds, if the field is only a part or a function of it."""
    offset: int | None = None
    """The years to add."""
    codes: dict[str, str] | None = None
    """What each code of this file is in the others. A code may be given by its digest."""


def digest(code: str) -> str:
    """Stands for a cleaned code in a job or a model, which hold no value from the records."""
    return "#" + sha256(code.encode()).hexdigest()[:12]
