"""The few instructions that Numba does not offer.

Inside the kernels a `Row` of floats is its address. That takes far less time to compile, and to
pass, than a slice of an array.
"""

from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

intrinsic: Any = _intrinsic  # Its declared type keeps the first argument, which callers omit.
Row: TypeAlias = int
LANES = 8  # Rows are padded with zeros to a multiple of this.
_FLOAT = ir.DoubleType()
_VECTOR = ir.VectorType(_FLOAT, LANES)


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    name = "llvm.fmuladd." + ("f64" if a.type == _FLOAT else f"v{LANES}f64")
    kind = ir.FunctionType(a.type, [a.type] * 3)
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [a, b, c])


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c."""
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda _, builder, __, given: _multiply_add(builder, *given)


@intrinsic
def floats(_: Any, row: Any) -> Any:
    """The row, to be indexed."""
    signature = types.CPointer(types.float64)(types.int64)
    return signature, lambda _, builder, __, given: builder.inttoptr(*given, _FLOAT.as_pointer())


@intrinsic
def four_dots(_: Any, a: Any, b0: Any, b1: Any, b2: Any, b3: Any, vectors: Any) -> Any:
    """The products of the row `a` with four others, over so many vectors of LANES floats.

    The order of the sums is fixed here, so no compiler can change the last bit.
    """

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        rows = [builder.inttoptr(row, _VECTOR.as_pointer()) for row in given[:5]]
        totals = [cgutils.alloca_once_value(builder, _VECTOR([0.0] * LANES)) for _ in range(4)]
        with cgutils.for_range(builder, given[5]) as loop:
            first, *others = (builder.load(builder.gep(r, [loop.index]), align=8) for r in rows)
            for total, other in zip(totals, others, strict=True):
                builder.store(_multiply_add(builder, first, other, builder.load(total)), total)
        sums = []
        for vector in map(builder.load, totals):
            for half in (4, 2, 1):
                lanes = ir.VectorType(ir.IntType(32), LANES)(
                    [(k + half) % LANES for k in range(LANES)]
                )
                vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, lanes))
            sums.append(builder.extract_element(vector, ir.IntType(32)(0)))
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(types.float64, 4)(*[types.int64] * 6), generate
