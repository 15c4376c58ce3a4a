"""Values that are worked out once, when they are first needed."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Generic, TypeVar, cast

Value = TypeVar("Value")
Method = TypeVar("Method", bound=Callable)


class lazy(Generic[Value]):
    """`functools.cached_property` without the lock that, before Python 3.12, all instances share.

    That lock would make selections in different threads wait for each other, and could hang a forked child.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


def memoised(method: Method) -> Method:
    """Keep a method's results in its instance. `functools.cache` would keep every instance alive."""

    @wraps(method)
    def remembering(self: object, *arguments: Any) -> Any:
        known, key = vars(self).setdefault("_memoised", {}), (method.__name__, *arguments)
        if key not in known:
            known[key] = method(self, *arguments)
        return known[key]

    return cast(Method, remembering)
