"""Bounds on the memory that work under way may take."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from quadtext_service.settings import LARGEST_SHARE

# The shares of the memory that are kept for the small and for the medium claims of short requests.
_SMALL_SHARE, _MEDIUM_SHARE = 1 - LARGEST_SHARE, 0.14


class Budget:
    """An amount that is lent in order of arrival. A claim on more than all of it goes alone."""

    def __init__(self, total: int) -> None:
        self.total = self.free = total
        self.waiting = 0
        self._turn, self._returned = asyncio.Lock(), asyncio.Event()

    def has_room(self, amount: int) -> bool:
        return not self.waiting and amount <= self.free

    async def take(self, amount: int) -> int:
        """Gives the amount that was taken, and is to be given back."""
        amount = min(amount, self.total)
        self.waiting += 1
        try:
            async with self._turn:
                while self.free < amount:
                    self._returned.clear()
                    await self._returned.wait()
                self.free -= amount
        finally:
            self.waiting -= 1
        return amount

    def give_back(self, amount: int) -> None:
        self.free += amount
        self._returned.set()


class Lease:
    """Memory that has been lent, by one budget or more."""

    def __init__(self) -> None:
        self._parts: dict[Budget, int] = {}

    async def take(self, budget: Budget, amount: int) -> None:
        self._parts[budget] = await budget.take(amount)

    def shrink(self, amount: int) -> None:
        """Keep no more than `amount`. What was taken last goes back first."""
        for budget, part in self._parts.items():
            self._parts[budget] = kept = min(part, amount)
            budget.give_back(part - kept)
            amount -= kept


class MemoryBudget:
    """Memory in three lanes, so that long requests neither hold up photos nor starve behind them.

    Nobody may wait for a lease while holding another.
    """

    def __init__(self, total: int) -> None:
        small, medium = round(total * _SMALL_SHARE), round(total * _MEDIUM_SHARE)
        self._lanes = Budget(small), Budget(medium), Budget(total - small - medium)

    @property
    def waiting(self) -> int:
        return sum(lane.waiting for lane in self._lanes)

    def is_large(self, amount: int) -> bool:
        return amount > self._lanes[1].total

    @asynccontextmanager
    async def reserve(self, amount: int, *, long: bool) -> AsyncIterator[Lease]:
        lease, (small, medium, large) = Lease(), self._lanes
        try:
            if long or self.is_large(amount):
                await lease.take(large, amount)
                if amount > large.total:
                    await lease.take(medium, amount - large.total)
            else:
                own = medium if amount > small.total // 3 else small
                # A crowd of short requests may use half of the large lane too.
                spills = not own.has_room(amount) and large.has_room(amount + large.total // 2)
                await lease.take(large if spills else own, amount)
            yield lease
        finally:
            lease.shrink(0)
