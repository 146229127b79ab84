"""A bound on the decoded pixels in memory at one time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager


class Budget:
    """An amount that is lent in order of arrival. A claim on more than all of it goes alone."""

    def __init__(self, total: int) -> None:
        self._total = self.free = total
        self._turn, self._returned = asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def reserve(self, amount: int) -> AsyncIterator[None]:
        amount = min(amount, self._total)
        async with self._turn:
            while self.free < amount:
                self._returned.clear()
                await self._returned.wait()
            self.free -= amount
        try:
            yield
        finally:
            self.free += amount
            self._returned.set()


class PixelBudget:
    """Small and large pages queue apart, so that neither kind can hold up or starve the other."""

    def __init__(self, total: int) -> None:
        self._most_for_small = total // 16
        self._small, self._large = Budget(total // 3), Budget(total - total // 3)

    def reserve(self, pixels: int) -> AbstractAsyncContextManager[None]:
        return (self._small if pixels <= self._most_for_small else self._large).reserve(pixels)
