"""A rule's formulas as SIMD code. Every sweep of a table writes its cells, borders and results through this."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

from llvmlite import ir

from gpudist.engines.cpu.codegen.simd import Function
from gpudist.engines.cpu.codegen.values import Integer, Memory, Operand
from gpudist.rules.expressions import Expression
from gpudist.rules.rule import Rule

# With more features than this, a slab's points of x cannot stay in registers, and are read where they are used.
_MOST_HELD_FEATURES = 2


class Lookup:
    """A point whose features are fetched when a formula reads them."""

    def __init__(self, fetch: Callable[[Any], ir.Value]) -> None:
        self._fetch = fetch

    def __getitem__(self, feature: Operand) -> ir.Value:
        return self._fetch(feature)


class RuleCode:
    def __init__(self, code: Function, rule: Rule, p: Memory) -> None:
        self.code, self.rule = code, rule
        self._parameters = Lookup(lambda position: code.spread(p[position]))
        expressions = (rule.cell, *([rule.fold] if rule.fold else []))
        # Those that a cell reads are loaded once, outside every loop.
        used = {each.literal for formula in expressions for each in formula.instructions if each.opcode == "p"}
        self._held_parameters = {position: self._parameters[int(position or 0)] for position in used}

    def evaluate(self, expression: Expression, **inputs: Any) -> ir.Value:
        return self.code.evaluate(expression, nonnegative=self.rule.nonnegative, p=self._held_parameters, **inputs)

    def shared_point(self, features: Memory) -> Lookup:
        """One point, stored as scalars, in every lane."""
        return Lookup(lambda feature: self.code.spread(features[feature]))

    def totals(self, x: Sequence[Any], y: Sequence[Any]) -> list[dict[str, ir.Value]]:
        """The folds over channels of the points x[r] and y[r], all in one loop to hide their latency.

        If `y` has one point, it is paired with every x. Each pair's totals are keyed by the names that the cell reads.
        """
        found: list[dict[str, ir.Value]] = [{} for _ in x]
        for name, features in self.rule.folds.items():
            assert self.rule.fold
            totals = self.code.variables([self.code.constant(0)] * len(x))
            with self.code.loop(features.start, features.stop) as channel:
                for r, (a, b) in enumerate(zip(x, cycle(y))):
                    totals[r] = self.evaluate(self.rule.fold, total=totals[r], x=[a[channel]], y=[b[channel]])
            for r, of_pair in enumerate(found):
                of_pair[name] = totals[r]
        return found

    def held(self, x: Sequence[Memory]) -> Sequence[Any]:
        """A slab's points of x, loaded into registers if they fit there."""
        features = range(self.rule.x_features)
        return x if len(features) > _MOST_HELD_FEATURES else [[point[k] for k in features] for point in x]

    def column_inputs(self, x: Sequence[Memory], held: Sequence[Any], y: Memory) -> list[dict[str, Any]]:
        """What each cell in one column of a slab reads from the two series. `held` is `held(x)`, and y is one point."""
        y_point = y if self.rule.fold else [y[feature] for feature in range(self.rule.y_features)]
        return [{"x": point, "y": y_point, **totals} for point, totals in zip(held, self.totals(x, [y]), strict=True)]

    def border(self, formula: Expression, point: Any, before: ir.Value) -> ir.Value:
        """A cell of either border, from its own point and the border's cell before it."""
        # The formula may mention the other series' point and a total, but its value does not depend on them.
        return self.evaluate(formula, x=point, y=point, up=before, left=before, total=self.code.constant(0))

    def move(self, tie_goes_left: Integer | bool, **inputs: Any) -> tuple[Integer, Integer]:
        """A cell's best step, as two bits: whether it is not the diagonal one, and if so whether it is from the left.

        The diagonal wins any tie that it is part of. Other ties go towards the table's main diagonal, so
        `tie_goes_left` is i <= j. Knowing that beforehand saves a comparison. A step pattern has its own order.
        """
        code, (diag, up, left) = self.code, (self.evaluate(offer, **inputs) for offer in self.rule.offers.values())
        best = code.minima(self.rule.cell, self.rule.nonnegative)["min3"](diag, up, left)  # as the cell computes it
        tie_goes_left = tie_goes_left if self.rule.tie_goes_left is None else self.rule.tie_goes_left
        if isinstance(tie_goes_left, bool):
            from_left = code.compare(left, "<=" if tie_goes_left else "<", up)
        else:
            from_left = code.compare(left, "<", up) | code.compare(left, "<=", up) & tie_goes_left
        return code.compare(best, "<", diag), from_left

    def finish(self, last_cell: ir.Value, n: Integer, m: Integer) -> ir.Value:
        lengths = {"n": self.code.as_reals(n), "m": self.code.as_reals(m)}
        return self.code.evaluate(self.rule.finish, value=last_cell, p=self._parameters, **lengths)
