"""Read the files of SAS, SPSS and Stata, whose dates are numbers with a display format."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.errors import InputError, import_extra
from linkage.read.cells import FIRST_DAY, LAST_DAY
from linkage.read.encoding import codec_name, guess_encoding
from linkage.read.files import File, damage
from linkage.read.frames import from_batches
from linkage.read.layout import IN_JOB, Layout

DAY_SECONDS = 86_400


@dataclass(frozen=True)
class Clock:
    """The display formats under which a number counts time from `epoch`."""

    formats: str
    per_day: float
    epoch: str = "1960-01-01"


# The first that fits counts. In SAS, the international formats begin with a language or EUR.
_SAS = (
    Clock(
        r"DATETIME|DATEAMPM|MDYAMPM|DT|NLDATM|[BE]8601(D[NTXZ]|LX)|IS8601D[NTZ]|\w{3}DFDT",
        DAY_SECONDS,
    ),
    Clock(
        r"DATE|NLDATE|DDMMYY|MMDDYY|YYMM|MMYY|YYMON|MON(YY|TH|NAME)|YYQ|YYWEEK|WEEK|WORDDAT|YEAR"
        r"|DAY|DOWNAME|QTR|(PD)?JUL|([BE]|IS)8601DA|\w{3}DF|H(EB)?DATE|MINGUO|NENGO|JDATE|JNENGO",
        1,
    ),
)
_SPSS = (Clock(r"[AEJS]?DATE|YMDHMS|QYR|MOYR|WKYR", DAY_SECONDS, "1582-10-14"),)
_STATA = Clock(r"%-?t?d", 1), Clock(r"%-?tc", 1000 * DAY_SECONDS)
_STATA_MONTHS = r"%-?tm"
_TIMES_OF_DAY = r"TIME|TOD|HHMM|([BE]|IS)8601T"
READERS = {
    ".sas7bdat": ("read_sas7bdat", _SAS),
    ".xpt": ("read_xport", _SAS),
    ".sav": ("read_sav", _SPSS),
    ".zsav": ("read_sav", _SPSS),
    ".por": ("read_por", _SPSS),
    ".dta": ("read_dta", _STATA),
}


def read_statistical(file: File, layout: Layout, notes: list[str]) -> pa.Table:
    encoding = layout.encoding
    if encoding is None and _states_no_encoding(file):
        frame, _ = _read(file, "latin-1")  # This gives the bytes back, to guess from.
        texts = {t for _, column in frame.items() for t in column.unique() if isinstance(t, str)}
        data = "\n".join([*frame.columns, *sorted(texts)]).encode("latin-1")
        encoding = guess_encoding(data, notes)
    frame, metadata = _read(file, encoding)
    formats, clocks = metadata.original_variable_types, READERS[file.suffix][1]
    columns = [_dated(column, formats[name] or "", clocks) for name, column in frame.items()]
    return from_batches([(list(frame.columns), columns)], notes)


def _states_no_encoding(file: File) -> bool:
    """SAS's transport files never do, and Stata's are UTF-8 only from its format 118."""
    unicode = re.match(rb"<stata_dta><header><release>(11[89]|1[2-9])", file.start)
    return file.suffix == ".xpt" or (file.suffix == ".dta" and not unicode)


def _read(file: File, encoding: str | None) -> tuple[Any, Any]:
    read = getattr(import_extra("pyreadstat", "stats"), READERS[file.suffix][0])
    # A portable file has a character table of its own.
    options = {"encoding": codec_name(encoding)} if encoding and file.suffix != ".por" else {}
    with damage("SAS, SPSS or Stata file"), file.open() as stream:
        try:
            return read(stream, disable_datetime_conversion=True, **options)
        except Exception as error:
            if isinstance(error, UnicodeError) or "requested encoding" in str(error):
                raise InputError(
                    f"its text is not {encoding or 'in the encoding that it states'}. "
                    f"Set `encoding` {IN_JOB}."
                ) from None
            raise


def _dated(column: Any, display: str, clocks: tuple[Clock, ...]) -> Any:
    """The column as dates or times, if its display format is for those."""
    clock = next((c for c in clocks if re.match(c.formats, display, re.IGNORECASE)), None)
    if clock:
        days = _numbers(column) // clock.per_day + np.datetime64(clock.epoch).astype(int)
        return _whole(days.clip(FIRST_DAY - 1, LAST_DAY + 1)).view(pa.date32())
    if re.match(_STATA_MONTHS, display):
        years, months = np.divmod(_numbers(column).clip(-1960 * 12, 10**6), 12)
        month = pc.utf8_lpad(_whole(months + 1).cast(pa.string()), 2, "0")
        return pc.binary_join_element_wise(_whole(1960 + years).cast(pa.string()), month, "-")
    if re.match(_TIMES_OF_DAY, display, re.IGNORECASE):
        return _whole(_numbers(column) % DAY_SECONDS).view(pa.time32("s"))
    return column


def _numbers(column: Any) -> np.ndarray:
    return column.to_numpy(float, na_value=np.nan)


def _whole(numbers: np.ndarray) -> pa.Array:
    return pa.array(np.floor(numbers), from_pandas=True).cast(pa.int32())
