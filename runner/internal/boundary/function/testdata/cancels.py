"""Agents whose writes are stopped after their effect, and before they return."""

import asyncio
import os
from pathlib import Path

from agentidem import read, write


def record(parcel):
    return Path(os.environ["AGENTIDEM_DIR"], parcel)


@read
def is_shipped(parcel):
    return record(parcel).exists()


async def send(parcel, slow):
    is_new = not record(parcel).exists()
    record(parcel).touch()
    if slow:
        await asyncio.Event().wait()
    return is_new


def marked(**options):
    return write(send, name="ship", identity=lambda parcel, slow: parcel, **options)


async def give_up_on(ship):
    task = asyncio.create_task(ship("p1", slow=True))
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


async def repeats():
    await give_up_on(marked())
    await marked()("p1", slow=False)


async def repeats_with_a_key():
    ship = marked(key=lambda parcel, slow: parcel)
    await give_up_on(ship)
    await ship("p1", slow=False)


async def looks_first():
    await give_up_on(marked())
    record("p1").unlink()  # this time it had not got as far
    if not is_shipped("p1"):
        await marked()("p1", slow=False)


async def beside_a_crash(ship, is_done):
    """The first attempt is killed at p2, while p1 is still on its way back."""
    is_first = os.environ["AGENTIDEM_ATTEMPT"] == "1"
    p2_returned = asyncio.Event()

    async def slowly(parcel):
        is_new = await send(parcel, slow=False)
        if parcel == "p1" and is_first:
            await p2_returned.wait()
        return is_new

    async def handle(parcel):
        if not is_done(parcel):
            await ship(slowly)(parcel)
        p2_returned.set()

    await asyncio.gather(handle("p1"), handle("p2"))


async def skips_what_is_done():
    await beside_a_crash(write, is_shipped)


async def finds_it_done():
    await beside_a_crash(write(applied=bool), lambda parcel: False)
