"""What a formula's functions learn from the training data, and use again on new data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ptmess._errors import PtmessError


@dataclass(frozen=True)
class Constants:
    """Numbers or levels, each under a text such as "median(age)". Once `is_closed`, nothing more is learned."""

    constants: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    is_closed: bool = False

    def recall(self, key: str, learn: Callable[[], Sequence[Any]]) -> tuple[Any, ...]:
        if key not in self.constants:
            if self.is_closed:
                raise PtmessError(
                    f"Training did not give {key}. Give its columns the types and time zone they had then."
                )
            self.constants[key] = tuple(learn())
        return self.constants[key]
