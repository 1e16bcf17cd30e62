"""`functools.cached_property` as it is from Python 3.12 on, which is without a lock.

In 3.11 all instances share one, so threads queue for it, and a fork while it is held hangs the
child. Two threads may now both work out a value, which does no harm.
"""

import functools
from contextlib import nullcontext
from typing import Any, TypeVar

Value = TypeVar("Value")


class cached_property(functools.cached_property[Value]):
    def __set_name__(self, owner: type[Any], name: str) -> None:
        super().__set_name__(owner, name)
        vars(self)["lock"] = nullcontext()
