"""Checks for exercises: they say what is wrong, and never stop Run All."""

from collections.abc import Callable
from typing import Any

CORRECT = "Correct."
NOT_ATTEMPTED = "Not attempted yet."


def checker(test: Callable[[Any], None]) -> Callable[[Any], None]:
    """Turn a function of assertions about an attempt into one that prints a verdict."""

    def check(attempt: Any) -> None:
        try:
            test(attempt)
        except NotImplementedError:
            print(NOT_ATTEMPTED)
        except AssertionError as feedback:
            print(f"Not yet: {feedback}")
        except Exception as error:
            print(f"Not yet: your code raised {type(error).__name__}: {error}")
        else:
            print(CORRECT)

    return check
