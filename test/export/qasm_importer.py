"""A small OpenQASM 3 simulator that, unlike Qiskit, wraps every angle as the specification says."""

import functools
import math
import operator

import numpy as np
import openqasm3
from openqasm3 import ast
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Statevector

STANDARD = (
    "p x y z h s sdg t tdg sx rx ry rz cx cy cz cp crx cry crz ch swap ccx cswap cu id u1 u2 u3"
)
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}

parse = functools.cache(openqasm3.parse)


class Angle(float):
    """A value of the type `angle`, whose arithmetic is modular."""

    def __new__(cls, value):
        return super().__new__(cls, value % math.tau)


def evaluate(node, names):
    match node:
        case ast.IntegerLiteral() | ast.FloatLiteral():
            return node.value
        case ast.Identifier():
            return math.pi if node.name == "pi" else names[node.name]
        case ast.UnaryExpression():
            operands = [evaluate(node.expression, names)]
            value = -operands[0]
        case _:
            operands = [evaluate(node.lhs, names), evaluate(node.rhs, names)]
            value = OPERATORS[node.op.name](*operands)
    if Angle not in map(type, operands):
        return value
    assert float not in map(type, operands), "angles do not mix with floats"
    return Angle(value)


def call(state, statement, names, definitions):
    if isinstance(statement, ast.QuantumPhase):
        return state * np.exp(1j * Angle(evaluate(statement.argument, names)))
    assert not statement.modifiers
    angles = [Angle(evaluate(argument, names)) for argument in statement.arguments]
    wires = [
        names[wire.name] if isinstance(wire, ast.Identifier) else wire.indices[0][0].value
        for wire in statement.qubits
    ]
    name = statement.name.name
    if name in STANDARD.split():
        gate = get_standard_gate_name_mapping()[name].base_class(*map(float, angles))
        return state.evolve(gate, wires)
    definition = definitions[name]
    formal = [identifier.name for identifier in definition.arguments + definition.qubits]
    for inner in definition.body:
        state = call(state, inner, dict(zip(formal, angles + wires, strict=True)), definitions)
    return state


def wrapped_state(text, observation):
    """The state before the measurement, with the inputs bound in the order declared."""
    values, names, definitions = iter(observation), {}, {}
    for statement in parse(text).statements:
        match statement:
            case ast.IODeclaration():
                names[statement.identifier.name] = float(next(values))
            case ast.QubitDeclaration():
                state = Statevector.from_label("0" * statement.size.value)
            case ast.QuantumGateDefinition():
                assert statement.name.name not in [*definitions, *STANDARD.split()]
                definitions[statement.name.name] = statement
            case ast.QuantumGate() | ast.QuantumPhase():
                state = call(state, statement, names, definitions)
    return state
