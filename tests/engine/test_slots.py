from concurrent.futures import ThreadPoolExecutor

from quadtext.runtime.cpu.slots import Slots
from tests.support.servers import eventually


def test_a_freed_slot_goes_to_the_smallest_input_and_else_to_the_earliest():
    slots, served = Slots(["only"]), []
    calls = {"first tile": 10**8, "second tile": 10**8, "photo": 10**5}

    def call(name):
        with slots.lent(calls[name]) as item:
            served.append((name, item))

    with ThreadPoolExecutor(3) as pool, slots.lent(0):
        for count, name in enumerate(calls, 1):
            pool.submit(call, name)
            eventually(lambda count=count: slots.waiting == count)

    assert served == [(name, "only") for name in ("photo", "first tile", "second tile")]
