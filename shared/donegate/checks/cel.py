"""Evaluates CEL without the library's false passes. Only `verify.cel_process` runs it, with limits."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_optional, ext_strings

from donegate.k8s.quantity import quantity

_TEXT = r"""\"\"\".*?\"\"\"|'''.*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_TOKEN = re.compile(rf"{_TEXT}|//[^\n]*|\.\s*all\s*\(|\.contains\(|.", re.DOTALL)
_EMPTY = "all() was given an empty list; to accept that, write !LIST.exists(x, !TEST)"
_MAY_BE_HIDDEN = "a masked value could hold this text"
_DEPENDS_ON_HIDDEN = ("unknown", "depends on a value that is masked as secret, or that holds a NUL")

# The masked strings of the current evaluation, by placeholder. The process runs one at a time.
_hidden: list[str] = []


def _quantity(value: Any) -> float:
    if (amount := quantity(value)) is None:
        raise ValueError(f"{value!r} is not a quantity")
    return float(amount)


def _every(answers: list[Any]) -> bool:
    if not answers:
        raise ValueError(_EMPTY)
    return all(answer is True for answer in answers)


@cache
def _environment(variables: tuple[str, ...]) -> Any:
    anything = cel.Type.DYN
    amounts = (cel.Type.STRING, cel.Type.INT, cel.Type.DOUBLE)
    functions = {
        "quantity": [cel.Overload(f"quantity_{of.name()}", anything, [of], impl=_quantity) for of in amounts],
        "shows": [
            cel.Overload(
                f"shows_{of.name()}", cel.Type.BOOL, [of, cel.Type.STRING], is_member=True, impl=_shows
            )
            for of in (cel.Type.STRING, cel.Type.DOUBLE)
        ],
        "every": [cel.Overload("every", cel.Type.BOOL, [cel.Type.LIST], is_member=True, impl=_every)],
    }
    return cel.NewEnv(
        variables=dict.fromkeys(variables, anything),
        extensions=[ext_strings.ExtStrings(), ext_optional.ExtOptional()],
        functions=[cel.FunctionDecl(name, overloads) for name, overloads in functions.items()],
    )


def _rewrite_all(expression: str) -> str:
    """Rewrites `list.all(x, test)` as `list.map(x, test).every()`, which fails for an empty list."""
    pieces, closers = [], []
    for token in _TOKEN.findall(expression):
        if token in ("(", ".contains("):
            closers.append(")")
        elif token.startswith(".") and token.endswith("("):
            closers.append(").every()")
            token = ".map("
        elif token == ")" and closers:
            token = closers.pop()
        pieces.append(token)
    return "".join(pieces)


@lru_cache(maxsize=2048)
def _compiled(expression: str, variables: tuple[str, ...]) -> Any:
    return _environment(variables).compile(_rewrite_all(expression))


def problem(expression: str, variables: tuple[str, ...]) -> str:
    """Returns why the expression does not compile to a boolean, or "" if it does."""
    try:
        result = _environment(variables).compile(expression).return_type()
    except RuntimeError as error:
        return _clean_error(str(error))
    if result in (cel.Type.BOOL, cel.Type.DYN):
        return ""
    return f"gives {result.name().lower()}, not true or false"


def _clean_error(message: str) -> str:
    return re.sub(r"\[?\b[A-Z_]{5,}(: |\])|<input>:|ValueError: ", "", message.partition("\n")[0]).strip()


def evaluate(expression: str, variables: dict[str, Any], mask: str) -> tuple[str, str]:
    """Evaluates an expression. The answer is `unknown` if it depends on a masked value."""
    try:
        program = _compiled(expression, tuple(variables))
    except RuntimeError as error:
        return "unknown", f"does not compile: {_clean_error(str(error))}"
    _hidden.clear()
    # Numbers replace masked strings: no two are equal, and every string function rejects them.
    hidden_variables = _hide(variables, mask, _placeholder)
    if not _hidden:
        return _run(program, hidden_variables)
    # contains() is the exception: one password in a config file must not hide the rest of the file.
    tokens = _TOKEN.findall(expression)
    program = _compiled(
        "".join(".shows(" if token == ".contains(" else token for token in tokens), tuple(variables)
    )
    first = _run(program, hidden_variables)
    for guess in _guesses(expression):
        if _run(program, _hide(variables, mask, partial(_guessed, guess, mask)))[0] != first[0]:
            return _DEPENDS_ON_HIDDEN
    return _DEPENDS_ON_HIDDEN if _MAY_BE_HIDDEN in first[1] else first


def _placeholder(text: str) -> float:
    _hidden.append(text)
    return len(_hidden) - 0.5


def _guessed(guess: str, mask: str, text: str) -> str:
    """Replaces masked text with the guess, unless its visible start rules the guess out."""
    start, is_masked, _ = text.partition(mask)
    return text if is_masked and "\0" not in text and not guess.startswith(start) else guess


def _shows(text: str | float, wanted: str) -> bool:
    """Implements contains() for text that may be masked, with the same rule as for logs."""
    from donegate.core.masking.search import may_be_hidden
    from donegate.core.objects import MASK

    masked = text if isinstance(text, str) else _hidden[int(text)]
    if "\0" in masked or masked == MASK or (wanted not in masked and may_be_hidden(wanted, masked)):
        raise ValueError(_MAY_BE_HIDDEN)
    return wanted in masked


def _guesses(expression: str) -> Iterator[str]:
    yield "hidden"
    yield from {text.strip("'\"") for text in re.findall(_TEXT, expression, re.DOTALL)} - {""}


def _hide(value: Any, mask: str, substitute: Callable[[str], Any]) -> Any:
    """Replaces masked strings, and strings with a NUL, which the library would truncate."""
    if isinstance(value, str):
        return substitute(value) if mask in value or "\0" in value else value
    if isinstance(value, list):
        return [_hide(item, mask, substitute) for item in value]
    if isinstance(value, dict):
        if any("\0" in key for key in value):
            return substitute("\0")
        return {key: _hide(item, mask, substitute) for key, item in value.items()}
    return value


def _run(program: Any, variables: dict[str, Any]) -> tuple[str, str]:
    try:
        result = program.eval(data=variables)
    except RuntimeError as error:
        return "unknown", f"cannot be evaluated: {_clean_error(str(error))}"
    # The library returns an error as a truthy value.
    if result.type() == cel.Type.ERROR:
        return "error", _clean_error(str(result.value()))[:600]
    if result.type() != cel.Type.BOOL:
        return "unknown", f"gives {result.type().name().lower()}, not true or false"
    return ("true" if result.value() is True else "false"), ""


def search(pattern: str, text: str) -> tuple[str, str]:
    """Searches text with CEL's RE2, which takes linear time for any pattern."""
    program = _compiled("text.matches(pattern)", ("text", "pattern"))
    return _run(program, {"text": text.replace("\0", " "), "pattern": f"(?m){pattern}"})
