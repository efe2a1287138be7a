"""SciPy's minimiser, on one thread."""

from functools import cache
from typing import Any


def minimize(*arguments: Any, **options: Any) -> Any:
    """Its matrices are so small that BLAS threads only get in each other's way, tenfold."""
    import scipy.optimize

    with _thread_pools().limit(limits=1, user_api="blas"):
        return scipy.optimize.minimize(*arguments, **options)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
