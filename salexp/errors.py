"""The errors that users see, and the channel for notices."""

import difflib
import logging
from collections.abc import Iterable

notices = logging.getLogger("salexp")


class InputError(ValueError):
    """Bad input. The message names the value and the cause; the command line exits with status 2.

    Examples
    --------
    >>> import salexp
    >>> try:
    ...     salexp.run(ratio=0)
    ... except salexp.InputError as error:
    ...     print(error)
    ratio=0 must be above 0
    """


class PluginError(InputError):
    """A user's own function failed or broke its contract."""


class RunError(RuntimeError):
    """Good input that could not be finished, as when a disk is full; the command line exits with status 1.

    Examples
    --------
    Finished trials are stored under `out`, so the same call can be made again:

    >>> import tempfile
    >>> import salexp
    >>> with tempfile.TemporaryDirectory() as out:
    ...     try:
    ...         frame = salexp.run(n=5, out=out, plot=False)
    ...     except salexp.RunError:
    ...         frame = salexp.run(n=5, out=out, plot=False)
    >>> len(frame)
    2
    """


class DataWarning(UserWarning):
    """Something in a user's table was left out or recoded, or limits what can be found in it.

    Examples
    --------
    >>> import warnings
    >>> import salexp
    >>> with warnings.catch_warnings(record=True, action="always", category=salexp.DataWarning) as caught:
    ...     best = salexp.decode([[0, 5]], [[1, 5]], k=1)
    >>> print(caught[0].message)
    left out 1 (constant)
    """


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, suggesting the nearest."""
    options = list(choices)
    near = difflib.get_close_matches(str(name), options, n=1)
    hint = f" Did you mean {near[0]}?" if near else ""
    return InputError(f"unknown {what} {name!r}.{hint} Choices: {', '.join(options) or 'none'}")
