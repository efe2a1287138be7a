"""The options that settle how a file is read, where the file itself leaves doubt."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator, model_validator

DateOrder = Literal["dmy", "mdy", "ymd"]
IN_JOB = "in the job file's [[files]] entry"  # Where messages say that an option is set.


class Layout(BaseModel):
    """How one file is laid out. Whatever is left as None is found from the file."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    separator: str | None = Field(default=None, pattern=r"^[\t -~]$")
    quote: Literal['"', "'", ""] | None = None
    encoding: str | None = None
    header_row: int | None = Field(default=None, ge=0)
    """The row that names the columns, counted from 1; 0 if there is none."""
    sheet: str | PositiveInt | None = None
    fixed_width: dict[str, tuple[int, int]] | None = Field(default=None, min_length=1)
    """Each column's first and last character, counted from 1."""
    decimal: Literal[".", ","] | None = None
    date_order: DateOrder | None = None
    totals: bool | None = None
    """Whether the last row holds totals, and is no record."""
    table: str | None = Field(default=None, min_length=1)
    query: str | None = Field(default=None, min_length=1)

    @field_validator("separator", mode="before")
    @classmethod
    def _spelt_out_tab(cls, separator: object) -> object:
        return "\t" if separator in ("tab", r"\t") else separator

    @model_validator(mode="after")
    def _table_or_query(self) -> Self:
        if self.table and self.query:
            raise ValueError("give `table` or `query`, not both")
        return self

    @model_validator(mode="after")
    def _spans_run_forwards(self) -> Self:
        for name, (first, last) in (self.fixed_width or {}).items():
            if not 1 <= first <= last:
                raise ValueError(f"give {name!r} as [first, last] character, counted from 1")
        return self
