"""Telling early that a request's pages cannot all be read by its deadline."""

from collections.abc import Sequence

# The pace is judged once it has been watched for this share of the time that there was.
_WATCHED = 1 / 12
# The pages that are left get the benefit of the doubt: they may go this much faster.
_DOUBT = 1.15


class Pace:
    """The pixels of a request's pages that have been begun, against the clock."""

    def __init__(self, pixels: Sequence[int], deadline: float) -> None:
        self._left, self._begun, self._deadline = sum(pixels), 0, deadline
        self._since: float | None = None

    def begin(self, pixels: int, now: float) -> None:
        self._since = now if self._since is None else self._since
        self._left -= pixels
        self._begun += pixels

    def hopeless(self, now: float) -> float | None:
        """The seconds that all the pages would take, if that surely passes the deadline.

        Pages under way count as read, so this errs towards going on.
        """
        if self._since is None or not self._begun or not self._left:
            return None
        spent = now - self._since
        needed = spent * self._left / self._begun
        watched = spent >= _WATCHED * (self._deadline - self._since)
        return spent + needed if watched and now + needed / _DOUBT > self._deadline else None
