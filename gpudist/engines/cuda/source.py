"""The CUDA source of one kernel variant: its settings, the rule's formulas and a .cu file."""

import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from gpudist.core import spans
from gpudist.core.window import Window
from gpudist.rules.expressions import Expression
from gpudist.rules.rule import Rule
from gpudist.rules.steps import NEIGHBOURS

# A rule says where to fuse a multiply and an add. If the compiler chose too, the bits would differ from the CPU's.
OPTIONS = ("--std=c++17", "--fmad=false")

THREADS = 128  # a warp for each of a multiprocessor's four schedulers

_ARGUMENTS = {
    "cell": "const X& x, const Y& y, Real diag, Real up, Real left, Totals totals",
    "diagonal": "const X& x, const Y& y, Real diag, Totals totals",
    "left_border": "const X& x, Real up",
    "fold": "Real total, const X& x, const Y& y",
    "finish": "Real value, Real n, Real m",
    "first": "const X& x, const Y& y, Totals totals",
    "score": "Real value, Real n, Real m",
}
Formulas = tuple[tuple[str, Expression], ...]


class Variant(NamedTuple):
    """Everything that is fixed when a kernel is compiled."""

    kernel: str  # the name of both the function and its file
    itemsize: int
    rule: Rule | None = None
    settings: tuple[tuple[str, int], ...] = ()
    formulas: Formulas = ()  # more functions of the rule, called like `cell`

    @property
    def threads(self) -> int:
        return dict(self.settings).get("THREADS", THREADS)

    def source(self) -> str:
        macros: dict[str, Any] = {"REAL": {4: "float", 8: "double"}[self.itemsize], "THREADS": THREADS}
        macros |= {name: int(value) for name, value in self.settings}
        parts = []
        if rule := self.rule:
            macros |= {
                "REAL_BYTES": self.itemsize,
                "X_FEATURES": rule.x_features,
                "Y_FEATURES": rule.y_features,
                "FOLDED": len(rule.folds.get("total", ())),
                "FOLDS": len(rule.folds),
                "LEADING_GAPS": int(rule.leading_gaps),
                "NONNEGATIVE": int(rule.nonnegative),
                "PARAMETERS": _parameter_count(rule, self.formulas),
                "ENDS": int(rule.is_general),
                "LAYERS": len(rule.layers),
            }
            slack = (*rule.ends.begin, *rule.ends.end) if rule.ends else (0, 0, 0, 0)
            macros |= dict(zip(("BEGIN_X", "BEGIN_Y", "END_X", "END_Y"), slack, strict=True))
            parts = [_text("operations.cuh"), _rule_functions(rule, dict(self.formulas)), _text("series.cuh")]
        defines = "".join(f"#define {name} {value}\n" for name, value in macros.items())
        return "\n".join([defines, *parts, _text(f"{self.kernel}.cu")])


def by_value(rule: Rule, parameters: np.ndarray, more: Formulas = ()) -> np.ndarray:
    """A kernel's `Parameters`. CuPy passes a NumPy array of one element by value."""
    count = _parameter_count(rule, more)
    return np.array([(parameters[:count],)], [("values", parameters.dtype, (count,))])


def radius_by_value(window: Window) -> np.ndarray:
    """A kernel's `Radius`."""
    kind, numerator, denominator = window
    fields = (0, numerator, denominator) if kind == spans.BAND_FRACTION else (numerator, 0, 1)
    return np.array([(fields,)], [("fields", np.int64, (3,))])


def _formulas(rule: Rule) -> dict[str, Expression]:
    return {
        name: formula for name in _ARGUMENTS if (formula := getattr(rule, name, None) or getattr(rule.ends, name, None))
    }


@lru_cache(maxsize=256)
def _parameter_count(rule: Rule, more: Formulas) -> int:
    read = [
        instruction.literal or 0
        for formula in (_formulas(rule) | dict(more)).values()
        for instruction in formula.instructions
        if instruction.opcode == "p"
    ]
    return int(max(read, default=0)) + 1


def _rule_functions(rule: Rule, more: dict[str, Expression]) -> str:
    functions = [_function(name, formula) for name, formula in (_formulas(rule) | more).items()]
    functions += _layered_cell(rule) if rule.layers else []
    # Declared inside `operations`, the formulas find its `fma` and `sqrt` before the compiler's own.
    return "\n".join(["namespace operations::rule {", *functions, "}", "namespace rule = operations::rule;", ""])


def _layered_cell(rule: Rule) -> list[str]:
    """`cell`, which also turns `layers.left` into this cell's further layers. Every source must be a neighbour."""
    names = {offset: name for name, offset in NEIGHBOURS.items()}
    earlier = [f"layers.{names[at]}[{layer - 1}]" if layer else names[at] for layer, at in rule.sources]
    arguments = "x, y, diag, up, left, totals, p, 0, earlier"
    return [
        *(_function(f"layer_{k}", formula) for k, formula in enumerate(rule.layers)),
        "template <class X, class Y, class Layers>",
        f"__device__ __forceinline__ Real layered_cell({_ARGUMENTS['cell']}, const Parameters& p, Layers& layers) {{",
        f"    const Real earlier[] = {{{', '.join(earlier)}}};",
        *(f"    layers.left[{k}] = layer_{k}({arguments});" for k in range(len(rule.layers))),
        f"    return cell({arguments});",
        "}",
    ]


def _function(name: str, formula: Expression) -> str:
    arguments = _ARGUMENTS.get(name, _ARGUMENTS["cell"])
    point_types = ", ".join(f"class {kind}" for kind in "XY" if f"{kind}&" in arguments)
    assignments = formula.assignments()
    lag = "Real lag" if formula.reads("lag") else "Real lag = 0"  # a kernel that lacks it must not compile
    last = f"{lag}, const Real* earlier = nullptr"
    return "\n".join(
        [
            f"template <{point_types}>" if point_types else "",
            f"__device__ __forceinline__ auto {name}({arguments}, const Parameters& p, {last}) {{",
            "    const Real total = totals.first, second_total = totals.second;" if "Totals" in arguments else "",
            # A border does not depend on the other series' point, but may mention it.
            "    const auto& y = x; const Real total = 0;" if name == "left_border" else "",
            *(f"    const auto {variable} = {value};" for variable, value in assignments),
            f"    return {assignments[-1][0]};",
            "}",
        ]
    )


@cache
def _text(name: str) -> str:
    text = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return re.sub(r'#include "(.+)"', lambda included: _text(included[1]), text)
