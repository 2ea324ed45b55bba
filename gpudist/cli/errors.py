"""The library's errors, in the command line's terms."""

import argparse
import ast
import re
import shlex

from gpudist.cli.inputs import FILE_OPTIONS
from gpudist.cli.options import LIBRARY_OPTIONS, flag_of

KEYWORDS = "|".join((*LIBRARY_OPTIONS, *FILE_OPTIONS, "k", "radius", "any_length"))
QUOTED = r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
# Quoted text is the user's own, and stays as it is.
TERM = re.compile(
    rf"""(?<!\w)(?:
        {QUOTED}
      | (?P<side>[XY])(?!\w)
      | (?P<keyword>{KEYWORDS})
        (?: =(?P<value>{QUOTED} | \[(?:{QUOTED}|[\d,\ ])*\] | [\w:+-]+(?:\.\d[\w+-]*)?)
          | (?=\ (?:must|takes|is\ empty)))
    )""",
    re.VERBOSE,
)


def explain(error: Exception, arguments: argparse.Namespace) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".replace("out='result.npy'", "-o result.npy").strip()
    files = {side: str(path) for side in ("X", "Y") if (path := getattr(arguments, side, None))}
    message = " ".join(str(error).splitlines()).replace("gap=(latitude, longitude)", "--gap=LATITUDE,LONGITUDE")
    message = message.replace("normalize_windows=False", "--no-znormalize").replace("Lower k", "Lower -k")
    message = message.replace("X holds the queries: did you mean knn(Y, X)?", "Are the two files swapped?")
    message = message.replace("pass it as Y.", "name it as a second file.").replace("n_clusters=", "k=")
    message = message.replace("with fill_gaps, and drop padding with from_padded", "with --fill-gaps")
    # A message that starts with a file's name may hold anything there, an X included.
    paths = [*files.values(), str(getattr(arguments, "output", ""))]
    prefix = max((path for path in paths if message.startswith((f"{path}:", f"{path}, line"))), key=len, default="")
    message = TERM.sub(lambda term: _translated(term, {} if prefix else files), message.removeprefix(prefix))
    return prefix + message + (" (series and positions count from 0)" if re.search(r"series \d", message) else "")


def _translated(term: re.Match[str], files: dict[str, str]) -> str:
    if term["side"] and files:
        return files.get(term["side"], files["X"])
    keyword, value = term["keyword"], term["value"]
    if keyword is None:
        return term[0]
    keyword = "labels" if keyword == "labelled" else keyword
    if value == "False":
        return flag_of(f"no_{keyword}")
    if value is None or value == "True":
        return flag_of(keyword)
    if value[0] in "'\"[":
        names = ast.literal_eval(value)
        value = shlex.quote(",".join(map(str, names)) if isinstance(names, list) else names)
    return f"{flag_of(keyword)} {value}"
