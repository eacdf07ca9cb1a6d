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
