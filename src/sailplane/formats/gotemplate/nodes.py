"""Builds the closure that executes each construct of a template: text, `if`, `range`, a call and so on."""

from collections.abc import Iterable, Sequence
from typing import Any

from sailplane.errors import SailplaneError
from sailplane.formats.excerpts import LineError
from sailplane.formats.gofmt import show
from sailplane.formats.gotemplate.running import (
    BYTES_A_STEP,
    BudgetExhausted,
    Expression,
    Run,
    Scope,
    Statement,
)
from sailplane.formats.gotemplate.values import (
    MAX_ITEMS,
    MISSING,
    Callee,
    Tolerated,
    check_arguments,
    limited,
)
from sailplane.formats.goverbs import Int, Struct, type_name

_SHORTEST_ERROR_TEXT, _MOST_ERROR_TEXTS = 8, 100


def sequence(statements: Sequence[tuple[int, Statement]]) -> Statement:
    """Runs statements in order. Each is paired with its line, which is added to any error that it raises."""

    def run_all(run: Run, scope: Scope) -> str | None:
        run.spend(len(statements))
        line = 0
        try:
            for line, statement in statements:  # noqa: B007
                if jump := statement(run, scope):
                    return jump
        except LineError:
            raise
        except SailplaneError as error:
            raise LineError(line, str(error)) from None
        except RecursionError:
            raise LineError(line, "templates or values are nested too deeply") from None
        except BudgetExhausted as spent:
            spent.line = spent.line or line
            raise
        return None

    return run_all


def writing(text: str) -> Statement:
    return lambda run, _: run.write(text)


def printing(pipeline: Expression) -> Statement:
    def write(run: Run, scope: Scope) -> None:
        value = pipeline(run, scope)
        if type(value) in (int, Int):
            value = f"{value:d}"
        elif type(value) is not str:
            run.charge_for_size(value)
            value = "<no value>" if value is MISSING else show(value)
        run.write(value)

    return write


def silently(pipeline: Expression) -> Statement:
    def evaluate(run: Run, scope: Scope) -> None:
        pipeline(run, scope)

    return evaluate


def storing(slot: int, pipeline: Expression) -> Expression:
    def store(run: Run, scope: Scope) -> Any:
        value = scope.variables[slot] = pipeline(run, scope)
        return value

    return store


def branching(test: Expression, then: Statement, otherwise: Statement | None, moves_dot: bool) -> Statement:
    def branch(run: Run, scope: Scope) -> str | None:
        if value := test(run, scope):
            return then(run, Scope(value, scope.variables) if moves_dot else scope)
        return otherwise(run, scope) if otherwise else None

    return branch


def ranging(
    source: Expression, slots: Sequence[int], body: Statement, otherwise: Statement | None
) -> Statement:
    def loop(run: Run, scope: Scope) -> str | None:
        value, is_empty = source(run, scope), True
        scope.variables.update(dict.fromkeys(slots, value))
        if isinstance(value, int) and len(slots) == 2:
            raise SailplaneError("a range over a number has only one variable")
        for key, item in _items(value):
            is_empty = False
            run.spend(1)
            scope.variables.update(zip(reversed(slots), (item, key), strict=False))
            if body(run, Scope(item, scope.variables)) == "break":
                break
        return otherwise(run, scope) if otherwise and is_empty else None

    return loop


def _items(value: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, dict):
        return [(key, value[key]) for key in sorted(value)]
    if isinstance(value, list | bytes):
        return ((Int(index), item) for index, item in enumerate(value))
    if type(value) in (int, Int):
        return ((index, type(value)(index)) for index in range(value))
    if value is MISSING:
        return ()
    raise SailplaneError(f"range cannot go through a value of the type {type_name(value)}")


def invoking(name: str, data: Expression | None) -> Statement:
    return lambda run, scope: run.invoke(name, data(run, scope) if data else MISSING)


def null_as_missing(expression: Expression) -> Expression:
    """Wraps a stage of a pipeline: as in Go, a null result counts as a missing value."""
    return lambda run, scope: MISSING if (value := expression(run, scope)) is None else value


def fields(receiver: Expression, names: Sequence[str], arguments: Sequence[Expression] = ()) -> Expression:
    """A chain such as `.a.b.c`. `arguments` go to the last name, which must then be a method."""

    def look_up(run: Run, scope: Scope) -> Any:
        value = receiver(run, scope)
        for position, name in enumerate(names, start=1):
            if type(value) is dict and name in value and not arguments:
                value = value[name]
            else:
                given = [each(run, scope) for each in arguments] if position == len(names) else []
                value = _member(run, value, name, given)
        return value

    return look_up


def _member(run: Run, value: Any, name: str, arguments: list[Any]) -> Any:
    if value is MISSING or (isinstance(value, dict) and name not in value and not arguments):
        if run.on_missing_key == "error":
            raise SailplaneError(f"there is no key {name!r}")
        return None if run.on_missing_key == "zero" and value is not MISSING else MISSING
    members = value.members if isinstance(value, Struct) else value if isinstance(value, dict) else {}
    if name not in members:
        subject = "a null" if value is None else f"a value of the type {type_name(value)}"
        raise SailplaneError(f"{subject} has no field {name}")
    if isinstance(members[name], Callee):
        return _call(run, name, members[name], arguments)
    if arguments:
        raise SailplaneError(f".{name} is not a method, and takes no arguments")
    return members[name]


def calling(name: str, callee: Callee, arguments: Sequence[Expression], line: int) -> Expression:
    def call(run: Run, scope: Scope) -> Any:
        values = [each(run, scope) for each in arguments]
        try:
            result = _call(run, name, callee, values)
        except Tolerated as tolerated:
            run.spend(1)
            run.warnings[line, f"{name}: {tolerated}"] = None
            if tolerated.mark:
                run.error_texts.add(tolerated.mark)
            return tolerated.result
        if run.error_texts and isinstance(result, str):
            _follow_error_text(run, values, result)
        return result

    return call


def _follow_error_text(run: Run, arguments: Sequence[Any], result: str) -> None:
    """What is made from an error's text, such as its hash, is as easy to guess, and so as unfit for a secret."""

    def holds_error(value: Any) -> bool:
        return isinstance(value, str) and any(each in value for each in run.error_texts)

    # A short text could be part of a real value by chance.
    is_new = len(result) >= _SHORTEST_ERROR_TEXT and result not in arguments and not holds_error(result)
    if is_new and len(run.error_texts) < _MOST_ERROR_TEXTS and any(map(holds_error, arguments)):
        run.error_texts.add(result)


def failing(problem: str) -> Expression:
    def fail(run: Run, scope: Scope) -> Any:
        raise SailplaneError(problem)

    return fail


def short_circuit(stop_at: bool, operands: Sequence[Expression], piped: Expression | None) -> Expression:
    """`and` and `or`, which stop at the first operand whose truth is `stop_at`."""

    def decide(run: Run, scope: Scope) -> Any:
        value = last = piped(run, scope) if piped else None
        for operand in operands:
            if bool(value := operand(run, scope)) is stop_at:
                return value
        return last if piped else value

    return decide


def _call(run: Run, name: str, callee: Callee, arguments: list[Any]) -> Any:
    if callee.is_slow and not run.may_be_slow:
        raise BudgetExhausted
    try:
        check_arguments(callee.signature, arguments)
        if callee.is_deep:
            run.charge_for_size(arguments)
        result = callee.call(run, *arguments) if callee.needs_run else callee.call(*arguments)
        if isinstance(result, str):
            run.spend(1 + limited(len(result)) // BYTES_A_STEP)
        else:
            run.spend(1 + limited(len(result), MAX_ITEMS) // 8 if isinstance(result, list | dict) else 1)
    except LineError:
        raise
    except SailplaneError as error:
        raise SailplaneError(f"{name}: {error}") from None
    except (ValueError, ArithmeticError, LookupError, TypeError) as error:
        # Python's own text could quote an argument, which may be secret.
        raise SailplaneError(
            f"{name}: it cannot work with these arguments ({type(error).__name__})"
        ) from None
    return result
