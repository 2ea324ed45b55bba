"""Spells out a public call's `**options` in its signature and docstring, from the tables of options and measures.

That serves `help` and `inspect`. Editors and type checkers read the same from the stubs that `tools/stubs.py` writes.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, wraps
from inspect import Parameter, Signature
from typing import Any, TypeVar, cast

from gpudist.measures.options import OPTIONS, SHARED_OPTIONS, Keyword
from gpudist.measures.registry import BUILT_IN, takers

Call = TypeVar("Call", bound=Callable[..., Any])

# What these names mean in every call whose docstring does not describe them itself.
_ARGUMENTS = {
    "x": "a series, (time,) or (time, channels)",
    "y": "another series, of any length",
    "X": "a collection: (n, time), (n, time, channels), or a list of series of any lengths",
    "Y": "another collection",
    "labels": "the class of each series",
    "metric": "one of the metrics below, or the name of a measure from `define`",
    "metric_params": "further options of the measure, for those whose names the estimator has taken",
    "out": "an array to fill and return",
    "client": "a Dask client to spread the work over",
    "options": "the options of a measure from `define`",
}
_WIDTH = 116
_SECTION = re.compile(r"^Parameters:\n((?: {4}.*\n)+)\n?", re.MULTILINE)
_ENTRY = re.compile(r"^ {4}(\w+)(?: \((.+?)\))?: (.*(?:\n {8}.*)*)\.$", re.MULTILINE)  # name (annotation): text.


class _Unquoted(str):
    """An annotation that `help` prints as it was written."""

    def __repr__(self) -> str:
        return str(self)


def takes_options(
    metrics: Iterable[str] = BUILT_IN,
    *,
    without: Collection[str] = (),
    own_measures: bool = True,
    **choices: Iterable[str],
) -> Callable[[Call], Call]:
    """Gives a function or an estimator a keyword for each shared option and for each option of these metrics.

    `without` names the options that it refuses, and `choices` lists the values of its parameters that take a name.
    `own_measures` says whether its `metric`, if it has one, may be from `define`.
    Its docstring describes its own parameters under "Parameters:", as "name: text." An entry of the form
    "name (annotation): text." adds a keyword that arrives in `**options`.
    """
    names = tuple(metrics)

    def decorate(call: Any) -> Any:
        is_class, written = isinstance(call, type), inspect.signature(call)
        if not isinstance(written.return_annotation, str):
            raise TypeError(f"the module of {call.__name__} needs `from __future__ import annotations`")
        doc = inspect.cleandoc(call.__doc__ or "") + "\n"  # There is none under python -OO.
        own = _entries(doc)
        keywords = {name: entry for name, entry in own.items() if entry.annotation} | _options(names, tuple(without))
        added = {name: keyword for name, keyword in keywords.items() if name not in written.parameters}
        signature = _signature(written, added, open_ended=own_measures and "metric" in written.parameters)

        texts = _ARGUMENTS if own_measures else _ARGUMENTS | {"metric": "one of the metrics below"}
        texts = texts | {name: keyword.help for name, keyword in (keywords | own).items()}
        texts |= {name: f"{texts.get(name)}. One of {', '.join(values)}" for name, values in choices.items()}
        described = call if is_class else _dropping_none(call, added)
        described.__signature__ = signature
        described.__doc__ = call.__doc__ and _docstring(doc, signature, texts, names)
        described._choices = {name: keyword.choices for name, keyword in keywords.items() if name not in own}
        described._choices |= {"metric": names, **choices}
        return described

    return cast(Callable[[Call], Call], decorate)


def _entries(doc: str) -> dict[str, Keyword]:
    entries = _ENTRY.findall("".join(_SECTION.findall(doc)))
    return {name: Keyword(annotation, text) for name, annotation, text in entries}


@cache
def _options(metrics: tuple[str, ...], without: tuple[str, ...]) -> dict[str, Keyword]:
    found = dict(SHARED_OPTIONS)
    for name, option in OPTIONS.items():
        if owners := takers(name, metrics):
            found[name] = Keyword(
                option.annotation or option.parse.__name__, f"{option.help}. For {owners}", option.choices
            )
    return {name: keyword for name, keyword in found.items() if name not in without}


def _signature(written: Signature, added: Mapping[str, Keyword], *, open_ended: bool) -> Signature:
    *named, rest = written.parameters.values()
    parameters = [parameter.replace(annotation=_Unquoted(parameter.annotation)) for parameter in named]
    for name, keyword in added.items():
        annotation = _Unquoted(f"{keyword.annotation} | None")
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    if open_ended:  # The options of a user's own measure are numbers and switches.
        parameters.append(rest.replace(annotation=_Unquoted("float | bool | None")))
    return Signature(parameters, return_annotation=_Unquoted(written.return_annotation))


def _docstring(doc: str, signature: Signature, texts: Mapping[str, str], metrics: tuple[str, ...]) -> str:
    for name in signature.parameters.keys() - texts.keys():
        raise TypeError(f'a public call must describe {name} under "Parameters:", with a full stop at the end')
    lines = ["Parameters:", *(_wrapped(f"    {name}: {texts[name]}.") for name in signature.parameters)]
    if "metric" in signature.parameters:
        lines += ["", "Metrics:", *(f"    {name}: {BUILT_IN[name].summary}" for name in metrics)]
    prose, examples, rest = _SECTION.sub("", doc).partition(">>>")
    return "\n\n".join([prose.strip(), "\n".join(lines), examples + rest]).strip()


@cache
def _wrapped(line: str) -> str:
    return line if "\n" in line or len(line) <= _WIDTH else textwrap.fill(line, _WIDTH, subsequent_indent=" " * 8)


def _dropping_none(call: Callable[..., Any], optional: Collection[str]) -> Any:
    """The signature shows None as each option's default, so None must do even for an option of another metric."""

    @wraps(call)
    def with_options(*args: Any, **keywords: Any) -> Any:
        for given in keywords.values():
            if given is None:  # This is rare, and in a small call every microsecond counts.
                keywords = {
                    name: value for name, value in keywords.items() if value is not None or name not in optional
                }
                break
        return call(*args, **keywords)

    return with_options
