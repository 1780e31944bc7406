"""Compile a CasADi function with the LLVM that numba brings, in milliseconds and to the same bits.

CasADi interprets its expressions, at ten times the cost of running them, and its own compiler needs a C toolchain.
"""

import ctypes
import struct
from collections.abc import Iterator

import casadi
import llvmlite.binding as llvm

_UNARY_CALLS = ("sqrt", "fabs", "floor", "sin", "cos", "tan", "asin", "acos", "atan", "tanh", "exp", "log")
_BINARY_CALLS = ("atan2", "pow", "fmin", "fmax", "hypot")


def _chosen(test: str, then: str = "1.0", otherwise: str = "0.0", name: str = "{result}") -> str:
    return f"{name}.is = fcmp {test}\n{name} = select i1 {name}.is, double {then}, double {otherwise}"


_OPERATIONS = {
    casadi.OP_ADD: "{result} = fadd double {0}, {1}",
    casadi.OP_SUB: "{result} = fsub double {0}, {1}",
    casadi.OP_MUL: "{result} = fmul double {0}, {1}",
    casadi.OP_DIV: "{result} = fdiv double {0}, {1}",
    casadi.OP_NEG: "{result} = fneg double {0}",
    casadi.OP_SQ: "{result} = fmul double {0}, {0}",
    casadi.OP_TWICE: "{result} = fadd double {0}, {0}",
    casadi.OP_INV: "{result} = fdiv double 1.0, {0}",
    casadi.OP_CONSTPOW: "{result} = call double @pow(double {0}, double {1})",
    casadi.OP_LT: _chosen("olt double {0}, {1}"),
    casadi.OP_LE: _chosen("ole double {0}, {1}"),
    casadi.OP_EQ: _chosen("oeq double {0}, {1}"),
    casadi.OP_NE: _chosen("une double {0}, {1}"),
    casadi.OP_NOT: _chosen("oeq double {0}, 0.0"),
    casadi.OP_IF_ELSE_ZERO: _chosen("une double {0}, 0.0", "{1}"),
    casadi.OP_SIGN: _chosen("ogt double {0}, 0.0", "1.0", "{0}", "{result}.up")
    + "\n"
    + _chosen("olt double {0}, 0.0", "-1.0", "{result}.up"),
}
_DECLARATIONS = []
for _name in (*_UNARY_CALLS, *_BINARY_CALLS):
    _symbol = f"llvm.{_name}.f64" if _name in ("sqrt", "fabs") else _name  # these two are single instructions
    _parameters = "double {0}" if _name in _UNARY_CALLS else "double {0}, double {1}"
    _OPERATIONS[getattr(casadi, f"OP_{_name.upper()}")] = f"{{result}} = call double @{_symbol}({_parameters})"
    _DECLARATIONS.append(f"declare double @{_symbol}({_parameters.format('', '')})")

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()


class MachineCode:
    """Of a function whose inputs and outputs are all dense.

    Attributes:
        run: Takes the address of a list of pointers, to each input and then each output, and how many rows of them to
            work through, one or more. It keeps the GIL, for which a call this short would only queue.
    """

    def __init__(self, function: casadi.Function) -> None:
        # Optimising would take six times as long, to save a microsecond a call.
        machine = llvm.Target.from_default_triple().create_target_machine(opt=0, jit=True)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly("\n".join(_program(function))), machine)
        self._engine.finalize_object()
        self.run = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(self._engine.get_function_address("run"))


def _program(function: casadi.Function) -> Iterator[str]:
    inputs, outputs = range(function.n_in()), range(function.n_out())
    yield from _DECLARATIONS
    yield "define void @run(ptr %pointers, i64 %rows) {\nstart:\nbr label %each\neach:"
    yield "%row = phi i64 [0, %start], [%next, %each]"
    for array, size in enumerate([*map(function.nnz_in, inputs), *map(function.nnz_out, outputs)]):
        yield f"%pointer{array} = getelementptr ptr, ptr %pointers, i64 {array}"
        yield f"%first{array} = load ptr, ptr %pointer{array}"
        yield f"%array{array} = getelementptr [{size} x double], ptr %first{array}, i64 %row"
    yield from _one_row(function)
    yield "%next = add i64 %row, 1\n%more = icmp slt i64 %next, %rows\nbr i1 %more, label %each, label %done"
    yield "done:\nret void\n}"


def _one_row(function: casadi.Function) -> Iterator[str]:
    held: dict[int, str] = {}  # CasADi reuses its registers, and LLVM names each value once
    for line in range(function.n_instructions()):
        operation, result = function.instruction_id(line), f"%v{line}"
        sources, targets = function.instruction_input(line), function.instruction_output(line)
        if operation == casadi.OP_OUTPUT:
            yield f"{result} = getelementptr double, ptr %array{function.n_in() + targets[0]}, i64 {targets[1]}"
            yield f"store double {held[sources[0]]}, ptr {result}"
            continue
        if operation == casadi.OP_CONST:
            result = "0x" + struct.pack(">d", function.instruction_constant(line)).hex()
        elif operation == casadi.OP_INPUT:
            yield f"{result}.at = getelementptr double, ptr %array{sources[0]}, i64 {sources[1]}"
            yield f"{result} = load double, ptr {result}.at"
        elif operation in _OPERATIONS:
            yield _OPERATIONS[operation].format(*(held[source] for source in sources), result=result)
        else:
            raise NotImplementedError(f"CasADi's operation {operation} needs a line in {__name__}")
        held[targets[0]] = result
