"""Writes the package's stubs, which show editors and type checkers what `help` shows: python -m tools.stubs

They cannot run `takes_options`, and mypy has no other way to type both the built-in options and a user's own.
"""

import ast
import inspect
import re
import sys
import textwrap
from importlib import import_module
from pathlib import Path
from typing import Any

PACKAGES = ("gpudist", "gpudist.estimators")
HEADER = "# Written by `python -m tools.stubs`. Do not edit it; after a merge conflict, run that again."
HEADER += '\n# mypy: disable-error-code="overload-overlap"'  # a list of arrays could also be the points of one series

# For names that the tables of options, or this program, put into a signature.
_IMPORTS = """
from collections.abc import Sequence
from typing import Literal, overload
from numpy.typing import DTypeLike
from gpudist.core.annotations import SeriesLike, SupportsArray, Tensor
from gpudist.rules.patterns import Steps
"""


def path_of(package: str) -> Path:
    return Path(inspect.getfile(import_module(package))).with_suffix(".pyi")


def stub_of(package: str) -> str:
    module = import_module(package)
    spelled_out = {name: value for name in module.__all__ if hasattr(value := getattr(module, name), "_choices")}
    body = "\n\n".join(
        _estimator(value) if isinstance(value, type) else _function(value) for value in spelled_out.values()
    )
    sources = _imported(_IMPORTS)
    for source in (*(sys.modules[value.__module__] for value in spelled_out.values()), module):
        sources |= _imported(inspect.getsource(source))

    # A stub exports a name that it imports only if it says `name as name`.
    imports: dict[str, list[str]] = {package: [f"{name} as {name}" for name in getattr(module, "_SUBMODULES", ())]}
    used = {node.id for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)}
    for name in sorted((used | set(module.__all__)) & sources.keys()):
        if name not in spelled_out:
            imports.setdefault(sources[name], []).append(f"{name} as {name}" if name in module.__all__ else name)
        elif isinstance(spelled_out[name], type):
            imports.setdefault(sources[name], []).append(f"{name} as _{name}")
    lines = [f"from {source} import {', '.join(names)}" for source, names in sorted(imports.items()) if names]
    lines += ["import numpy as np"] * ("np" in used)
    variables = [_filled(f"__all__ = {module.__all__}"), *["__version__: str"] * hasattr(module, "__version__")]
    return "\n\n".join([f'{HEADER}\n"""{module.__doc__}"""', "\n".join(lines), "\n".join(variables), body]) + "\n"


def _imported(source: str) -> dict[str, str]:
    """Each name that a module imports, with the module that it comes from."""
    statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)]
    return {alias.name: str(node.module) for node in statements for alias in node.names}


def _function(call: Any) -> str:
    parameters, result = _parameters(call), str(call.__signature__.return_annotation)
    (one, _, many), name = result.partition(" | "), parameters[0].partition(":")[0]
    gives_list = many in (f"list[{one}]", f"{one}s")  # for a list of arrays as its first argument
    result = one if gives_list else result
    with_tensors = _with_tensors(result, vars(sys.modules[call.__module__]))
    if not getattr(call, "_gives_tensors", False) or with_tensors == result:
        return _definition(call.__name__, parameters, result, call.__doc__)
    # Tensors come first, since they would also pass for arrays. Editors read the docstring of any overload.
    forms = {f"{name}: Tensor | Sequence[Tensor]": with_tensors, parameters[0]: result}
    if gives_list:
        many_tensors = _with_tensors(many, vars(sys.modules[call.__module__]))
        lists = {f"{name}: Sequence[Tensor]": many_tensors, f"{name}: Sequence[SupportsArray]": many}
        forms = {f"{name}: Tensor": with_tensors, **lists, parameters[0]: result}
    overloads = (
        _definition(call.__name__, [first, *parameters[1:]], last, call.__doc__) for first, last in forms.items()
    )
    return "\n".join(f"@overload\n{overload}" for overload in overloads)


def _with_tensors(result: str, names: dict[str, Any]) -> str:
    """The type of a result whose arrays are tensors."""

    def changed(word: re.Match[str]) -> str:
        arrays = getattr(names.get(word[0]), "__parameters__", ())
        if word[0] in ("Floats", "Integers"):
            return "Tensor"
        return f"{word[0]}[{', '.join('Tensor' for _ in arrays)}]" if arrays else word[0]

    return re.sub(r"\w+", changed, result)


def _estimator(kind: Any) -> str:
    constructor = _definition("__init__", ["self", *_parameters(kind)], "None", kind.__doc__)
    # jedi reads the docstring of the class, and pyright that of the constructor.
    members = f"{_docstring(kind.__doc__)}\n{textwrap.indent(constructor, '    ')}"
    return f"class {kind.__name__}(_{kind.__name__}):\n{members}"


def _parameters(call: Any) -> list[str]:
    parameters = []
    for parameter in call.__signature__.parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in parameters:
            parameters.append("*")
        # Editors offer the literals, and `str` still admits a variable or a user's own measure.
        choices = list(call._choices.get(parameter.name, ()))
        parameters.append(str(parameter).replace(": ", f": Literal{choices} | ", 1) if choices else str(parameter))
    return parameters


def _definition(name: str, parameters: list[str], result: str, doc: str) -> str:
    return f"def {name}(\n{_filled(', '.join(parameters), '    ')}\n) -> {result}:\n{_docstring(doc)}"


def _docstring(doc: str) -> str:
    return textwrap.indent('"""' + doc.replace("\\", "\\\\") + '\n"""', "    ")


def _filled(items: str, indent: str = "") -> str:
    """Breaks the line only after commas."""
    unbreakable = re.sub("(?<!,) ", "\N{NO-BREAK SPACE}", items)
    lines = textwrap.fill(unbreakable, 116, initial_indent=indent, subsequent_indent="    ", break_on_hyphens=False)
    return lines.replace("\N{NO-BREAK SPACE}", " ")


if __name__ == "__main__":
    for package in PACKAGES:
        path_of(package).write_text(stub_of(package), "utf-8", newline="\n")
