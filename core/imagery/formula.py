"""Band arithmetic. Text is parsed against a whitelist and never executed."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np

from ..errors import SwardMapError, listed

LONGEST_FORMULA = 2000
DEEPEST_FORMULA = 100

# ("band", position), ("number", value), or an operation's name followed by its operands.
Expression = tuple[Any, ...]

_FUNCTIONS: dict[str, np.ufunc] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "ln": np.log,
    "log10": np.log10,
    "min": np.minimum,
    "max": np.maximum,
}
_OPERATORS: dict[str, Callable[..., np.ndarray]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mult": np.multiply,
    "Div": lambda above, below: above / np.where(below == 0, np.float32("nan"), below),
    # numpy gives 1 for nodata to the power of 0.
    "Pow": lambda base, power: np.power(base, power) + 0 * base + 0 * power,
    "USub": np.negative,
    "UAdd": np.positive,
}


def parse(text: str, resolve: Callable[[str], Expression]) -> Expression:
    """`resolve` gives the meaning of a name, or raises an error that says which names exist."""
    if len(text) > LONGEST_FORMULA:
        raise SwardMapError(f"The formula is longer than {LONGEST_FORMULA} characters. Compute it in steps.")
    spelled = text.strip().replace("^", "**").translate(str.maketrans("−–×·÷\u00a0\n\r", "--**/   "))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(spelled, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise SwardMapError(
            f"The formula “{text}” cannot be read. Check its brackets, and write * for every multiplication."
        ) from error
    return _translate(tree.body, spelled, resolve, 0)


def _translate(node: ast.AST, text: str, resolve: Callable[[str], Expression], depth: int) -> Expression:
    if depth > DEEPEST_FORMULA:
        raise SwardMapError(f"The formula is nested more than {DEEPEST_FORMULA} deep. Compute it in steps.")

    def operation(name: str, *operands: ast.AST) -> Expression:
        return (name, *(_translate(operand, text, resolve, depth + 1) for operand in operands))

    if isinstance(node, ast.Name):
        return resolve(node.id)
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return resolve(node.value)
    if isinstance(node, ast.Constant) and type(node.value) in (int, float) and node.value < 1e38:  # type: ignore[operator]
        return ("number", node.value)
    if isinstance(node, ast.BinOp) and type(node.op).__name__ in _OPERATORS:
        return operation(type(node.op).__name__, node.left, node.right)
    if isinstance(node, ast.UnaryOp) and type(node.op).__name__ in _OPERATORS:
        return operation(type(node.op).__name__, node.operand)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
        name = node.func.id.lower()
        if name in _FUNCTIONS and len(node.args) == _FUNCTIONS[name].nin:
            return operation(name, *node.args)
    raise SwardMapError(
        f"A formula cannot contain “{ast.get_source_segment(text, node)}”. Use band names, numbers with a "
        f"decimal point, + - * / ^ and the functions {listed(_FUNCTIONS)} (min and max take two values)."
    )


@dataclass(frozen=True)
class Formulas:
    """Computes one band for each expression. Where one is undefined, the pixel is NaN."""

    expressions: Sequence[Expression]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        result = np.empty((len(self.expressions), *values.shape[1:]), np.float32)
        # A few rows at a time keep the intermediate results in the processor's cache.
        rows = max(1, 2**16 // values.shape[2])
        with np.errstate(all="ignore"):
            for top in range(0, values.shape[1], rows):
                known: dict[Expression, np.ndarray] = {}
                for plane, expression in zip(result, self.expressions):
                    plane[top : top + rows] = _evaluate(expression, values[:, top : top + rows], known)
        # A formula of constants alone must not fill the area outside the mosaic.
        np.copyto(result, np.nan, where=np.isinf(result) | np.isnan(values).all(axis=0))
        return result


def _evaluate(expression: Expression, values: np.ndarray, known: dict[Expression, np.ndarray]) -> Any:
    name, *operands = expression
    if name == "band":
        return values[operands[0]]
    if name == "number":
        return np.float32(operands[0])
    if expression not in known:
        function = _FUNCTIONS.get(name) or _OPERATORS[name]
        known[expression] = function(*(_evaluate(operand, values, known) for operand in operands))
    return known[expression]
