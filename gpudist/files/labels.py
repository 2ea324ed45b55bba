"""Labels, from their text."""

import math
import reprlib
import unicodedata
from decimal import Decimal

from gpudist.files.table import Row, number_in, plain

Label = int | float | str


def label_in(text: str, row: Row) -> Label:
    """1, 1.0 and 1.0000e+00 all give the integer 1."""
    text = text.strip()
    number = number_in(text)
    if number is None:
        if None not in map(number_in, text.split()):
            raise row.error(f"{reprlib.repr(text)} is split by blanks, but other columns are not")
        return unicodedata.normalize("NFC", text)  # An accent can be encoded in two ways.
    if math.isnan(number):
        raise row.error("the label is missing")
    if not number.is_integer() or number == 0:  # 0e999999999999999999999 is beyond Decimal
        return number or 0
    exact = int(Decimal(plain(text)))  # float64 would merge long identifiers
    return exact if abs(exact) < 2**63 else str(exact)
