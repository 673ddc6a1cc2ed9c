"""Parses tokens into the closures of `nodes`. Variables and functions are resolved here, and not on each run."""

from collections import deque
from collections.abc import Iterator

from sailplane.formats.excerpts import LineError
from sailplane.formats.gotemplate import nodes
from sailplane.formats.gotemplate.lexing import Text, Token
from sailplane.formats.gotemplate.running import Expression, Statement
from sailplane.formats.gotemplate.values import MISSING, Table
from sailplane.formats.text import did_you_mean

MAX_NESTING = 60
_ENDERS = ("end", "else")


class Parser:
    def __init__(self, pieces: Iterator[Text | list[Token]], functions: Table) -> None:
        self.definitions: dict[str, Statement] = {}
        self.called: set[str] = set()
        self.warnings: list[tuple[int, str]] = []
        self._pieces = pieces
        self._functions = functions
        self._tokens: deque[Token] = deque()
        self._variables: list[tuple[str, int]] = [("$", 0)]
        self._slots = self._loops = 0
        self._depth = 0.0
        self._line = 1

    def whole(self) -> Statement:
        body, ender = self._block()
        if ender:
            raise self._error(f"this {ender} belongs to no if, range, with or define")
        return body

    def _block(self) -> tuple[Statement, str]:
        """The statements up to an `end` or an `else`, and that keyword, which is "" at the template's end."""
        statements: list[tuple[int, Statement]] = []
        self._deepen()
        ender = ""
        for piece in self._pieces:
            if isinstance(piece, Text):
                statements.append((piece.line, nodes.writing(piece)))
                continue
            self._tokens, line = deque(piece), piece[0].line
            self._line = line
            if ender := self._take_word(*_ENDERS):
                break
            if statement := self._action():
                statements.append((line, statement))
        self._depth -= 1
        return nodes.sequence(statements), ender

    def _action(self) -> Statement | None:
        word = self._take_word("if", "with", "range", "define", "block", "template", "break", "continue")
        match word:
            case "if" | "with" | "range":
                return self._control(word)
            case "define" | "block" | "template":
                return self._named(word)
            case "break" | "continue":
                if not self._loops:
                    raise self._error(f"this {word} is in no range")
                self._finish()
                return lambda *_: word
        pipeline, slots = self._assignment(1)
        self._finish()
        return nodes.silently(nodes.storing(slots[0], pipeline)) if slots else nodes.printing(pipeline)

    def _control(self, word: str) -> Statement:
        line, outer = self._line, len(self._variables)
        test, slots = self._assignment(2 if word == "range" else 1)
        self._finish()
        self._loops += word == "range"
        body, ender = self._block()
        self._loops -= word == "range"
        otherwise = None
        if ender == "else" and word != "range" and self._take_word(word):
            otherwise, ender = nodes.sequence([(self._line, self._chained(word))]), "end"
        elif ender == "else":
            self._finish()
            otherwise, ender = self._block()
        self._close(word, line, ender)
        del self._variables[outer:]
        if word == "range":
            return nodes.ranging(test, slots, body, otherwise)
        test = nodes.storing(slots[0], test) if slots else test
        return nodes.branching(test, body, otherwise, moves_dot=word == "with")

    def _chained(self, word: str) -> Statement:
        self._deepen(0.25)
        statement = self._control(word)
        self._depth -= 0.25
        return statement

    def _named(self, word: str) -> Statement | None:
        line = self._line
        if not (self._is_next("constant") and isinstance(self._tokens[0].value, str)):
            raise self._error(f"{word} needs a name in quotes")
        if word == "define" and self._depth > 1:
            raise self._error("a define cannot stand within another construct")
        name = self._tokens.popleft().value
        data = self._pipeline() if word == "block" or (self._tokens and word == "template") else None
        self._finish()
        if word != "template":
            outer = self._variables, self._loops
            self._variables, self._loops = [("$", 0)], 0
            if name in self.definitions:
                raise self._error(f"the template {name[:100]!r} is defined twice")
            self.definitions[name], ender = self._block()
            self._close(word, line, ender)
            self._variables, self._loops = outer
        return None if word == "define" else nodes.invoking(name, data)

    def _close(self, word: str, line: int, ender: str) -> None:
        if ender != "end":
            raise LineError(line, f"this {word} has {'an else too many' if ender else 'no end'}")
        self._finish()

    def _assignment(self, most: int) -> tuple[Expression, list[int]]:
        """Parses a pipeline with an optional `$x :=` or `$x =`. Returns it and the slots of the assigned variables."""
        kinds = [token.kind for token in list(self._tokens)[:4]]
        count = 2 if kinds[:3] == ["variable", ",", "variable"] and most == 2 else 1
        sign = kinds[2 * count - 1] if kinds[:1] == ["variable"] and len(kinds) >= 2 * count else ""
        if sign not in (":=", "="):
            return self._pipeline(), []
        names = [self._tokens.popleft().value for _ in range(2 * count)][::2]
        pipeline = self._pipeline()
        undefined = [name for name in names if sign == "=" and name not in dict(self._variables)]
        if undefined:
            pipeline = self._failing(
                f"the variable {undefined[0][:100]} is not defined here. Define it with :="
            )
        for name in names if sign == ":=" else undefined:
            self._slots += 1
            self._variables.append((name, self._slots))
        return pipeline, [self._slot(name) for name in names]

    def _pipeline(self) -> Expression:
        outer = self._depth
        expression = nodes.null_as_missing(self._command(None))
        while self._take("|") and self._has_operand():
            self._deepen(0.25)
            expression = nodes.null_as_missing(self._command(expression))
        self._depth = outer
        return expression

    def _command(self, piped: Expression | None) -> Expression:
        if not self._has_operand():
            raise self._error("a value is missing here")
        first = self._tokens[0]
        if first.kind == "word" and not self._is_followed_by_field():
            self._tokens.popleft()
            return self._call(first.value, self._arguments(), piped)
        receiver, names = self._chain()
        arguments = [*self._arguments(), *([piped] if piped else [])]
        if arguments and not names:
            return self._failing("only a function can be given arguments")
        return nodes.fields(receiver, names, arguments) if names else receiver

    def _arguments(self) -> list[Expression]:
        arguments: list[Expression] = []
        while self._has_operand():
            if not self._tokens[0].is_spaced:
                raise self._error("arguments need a space between them")
            if self._take_word("nil"):
                arguments.append(lambda *_: None)
                continue
            receiver, names = self._chain()
            arguments.append(nodes.fields(receiver, names) if names else receiver)
        return arguments

    def _chain(self) -> tuple[Expression, list[str]]:
        token, names = self._tokens.popleft(), []
        receiver = self._term(token)
        if token.kind == "field":
            names.append(token.value[1:])
        while self._is_next("field") and not self._tokens[0].is_spaced:
            if token.kind in ("constant", "."):
                raise self._error("a constant has no fields")
            names.append(self._tokens.popleft().value[1:])
        return receiver, names

    def _term(self, token: Token) -> Expression:
        self._line = token.line
        match token.kind:
            case "constant":
                return lambda *_: token.value
            case "." | "field":
                return lambda _, scope: scope.dot
            case "variable":
                slot = self._slot(token.value)
                return lambda _, scope: scope.variables.get(slot, MISSING)
            case "word":
                return self._call(token.value, [], None)
            case "(":
                self._deepen()
                inner, slots = self._assignment(1)
                if not self._take(")"):
                    raise self._error("a ( is not closed")
                self._depth -= 1
                return nodes.storing(slots[0], inner) if slots else inner
        raise self._error(f"{token.value} is out of place")

    def _call(self, name: str, arguments: list[Expression], piped: Expression | None) -> Expression:
        if name in ("and", "or") and (arguments or piped):
            return nodes.short_circuit(name == "or", arguments, piped)
        if name not in self._functions:
            hint = did_you_mean(name[:100], self._functions)
            raise self._error(f"there is no function {name[:100]}.{hint}")
        self.called.add(name)
        return nodes.calling(
            name, self._functions[name], [*arguments, *([piped] if piped else [])], self._line
        )

    def _slot(self, name: str) -> int:
        for known, slot in reversed(self._variables):
            if known == name:
                return slot
        raise self._error(f"the variable {name[:100]} is not defined here")

    def _has_operand(self) -> bool:
        return bool(self._tokens) and self._tokens[0].kind not in ("|", ")")

    def _is_followed_by_field(self) -> bool:
        return len(self._tokens) > 1 and self._tokens[1].kind == "field" and not self._tokens[1].is_spaced

    def _is_next(self, kind: str) -> bool:
        return bool(self._tokens) and self._tokens[0].kind == kind

    def _take(self, kind: str) -> bool:
        return self._is_next(kind) and bool(self._tokens.popleft())

    def _take_word(self, *words: str) -> str:
        is_there = self._is_next("word") and self._tokens[0].value in words
        return str(self._tokens.popleft().value) if is_there else ""

    def _finish(self) -> None:
        if self._tokens:
            raise self._error(f"{str(self._tokens[0].value)[:100]} is out of place")

    def _deepen(self, levels: float = 1) -> None:
        """Counts nesting against the limit. `else if` and `|` use little stack, so they count as a fraction."""
        self._depth += levels
        if self._depth > MAX_NESTING:
            raise self._error(f"constructs are nested more than {MAX_NESTING} deep")

    def _failing(self, problem: str) -> Expression:
        """A mistake that Go finds only when it is executed, so that a template which never gets there works."""
        self.warnings.append((self._line, f"this fails once it is reached: {problem}"))
        return nodes.failing(problem)

    def _error(self, problem: str) -> LineError:
        return LineError(self._line, problem)
