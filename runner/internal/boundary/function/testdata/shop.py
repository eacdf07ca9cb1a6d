"""Agents that ship parcels, most of them badly. SHIPPED is a carrier's records, kept in memory."""

import asyncio
import atexit
import decimal
import multiprocessing
import os
import signal
import sys
import threading
import time
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from agentidem import read, write

SHIPPED = []


@write
def ship(parcel, note=""):
    SHIPPED.append(parcel)


@write(key=lambda parcel, key: key)
def ship_once(parcel, key):
    SHIPPED.append(parcel)


@write(applied=lambda result: result == "new")
def ship_unless_shipped(parcel):
    if parcel in SHIPPED:
        return "known"
    SHIPPED.append(parcel)
    return "new"


@write(key=lambda parcel: parcel)
async def ship_async(parcel):
    await asyncio.sleep(0)
    SHIPPED.append(parcel)


@read
def is_shipped(parcel):
    return parcel in SHIPPED


def twice(step, catching=Exception):
    try:
        step()
    except catching:
        step()


def keyed():
    twice(lambda: ship_once("p1", "key-p1"))


def fresh_key():
    twice(lambda: ship_once("p1", uuid.uuid4().hex))


def reworded():
    if not is_shipped("p1"):
        try:
            ship("p1", "on its way")
        except RuntimeError:
            ship("p1", "on its way, sorry for the delay")


def doubled():
    ship("p1")
    ship(parcel="p1", note="")


def swallows():
    try:
        ship_once("p1", "key-p1")
    except TimeoutError:
        pass


def checks_first():
    twice(lambda: is_shipped("p1") or ship("p1"), ConnectionError)


def skips_inside():
    twice(lambda: ship_unless_shipped("p1"))


def in_a_thread():
    with ThreadPoolExecutor() as pool:
        pool.submit(ship, "p1").result()


def after_returning():
    def late():
        threading.main_thread().join()
        ship("p1")

    threading.Thread(target=late).start()


def at_exit():
    atexit.register(ship, "p1")


def many_threads():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: twice(lambda: ship_once(n, n)), range(12)))


def ships_in_child(parcel):
    twice(lambda: ship_once(parcel, parcel))


def with_children():
    ships_in_child("first")
    for method in ("fork", "spawn"):
        child = multiprocessing.get_context(method).Process(target=ships_in_child, args=(method,))
        child.start()
        child.join()
    ships_in_child("last")


def leaves_a_child():
    parent_lives, held = os.pipe()
    if os.fork() == 0:
        os.close(held)
        os.read(parent_lives, 1)
        ship("p1")


async def gathers():
    await asyncio.gather(*map(ship_async, ["p1", "p2", "p3"]))


def exits():
    ship("p1")
    sys.exit(0)


def exits_with_a_boolean():
    try:
        ship_once("p1", "p1")
    except ConnectionError:
        sys.exit(True)


async def swallows_from_a_wrapper():
    wrapper = write(lambda parcel: asyncio.sleep(0), name="ship", key=str)
    await asyncio.gather(wrapper("p1"), return_exceptions=True)


def without_asyncio():
    def drive():
        for _ in book_async("e1").__await__():
            pass

    if not is_shipped("e1"):
        twice(drive, ConnectionError)


def dies(count=200):
    for n in range(count):
        ship(n)
    os._exit(0)


def dies_inside():
    ship("p1")
    write(os._exit, name="leave")(0)


def refuses_second():
    if is_shipped("p1"):
        raise ValueError("already shipped")
    ship("p1")


class Busy(Exception):
    pass


@write(raises=Busy)
def ship_or_busy(parcel):
    pass


def retries_when_busy():
    twice(lambda: ship_or_busy("p1"), Busy)


def swallows_bad_identity():
    try:
        write(lambda parcel: None, identity=lambda: 1, name="ship")("p1")
    except Exception:
        pass


@write
def fulfil(parcel):
    ship(parcel)


def nested():
    twice(lambda: is_shipped("p1") or fulfil("p1"))


@write
def log_and_ship(parcel):
    ship_once(parcel, parcel)


def nested_outer_repeats():
    log_and_ship("p1")


class Post:
    def __init__(self):
        self.sent = 0

    @write(key=lambda self, parcel: parcel)
    def send(self, parcel):
        self.sent += 1


class Courier:
    @write(key=lambda self, parcel: "courier-" + parcel)
    def send(self, parcel):
        pass


def two_classes():
    Post().send("p1")
    Courier().send("p1")


def two_modules():
    import depot

    ship_once("p1", key="k1")
    depot.ship_once("p1", key="k2")


def falls_back_on_a_namesake():
    import depot

    try:
        ship_once("p1", key="k")
    except ConnectionError:
        depot.ship_once("p1", key="k")


def key_is_a_function():
    ship_once("p1", key=("p1", uuid.uuid4))


def key_is_opaque():
    ship_once("p1", key=object())


def key_is_too_wide():
    ship_once("p1", key="customer")
    ship_once("p2", key="customer")


def key_is_empty():
    ship_once("p1", key="")


class Address:
    def __init__(self, city):
        self.city = city


@write
def label(lines, name, *more, price=decimal.Decimal("4.50"), api_key=None, **extras):
    lines.append("changed afterwards")
    return lines[:1]


def odd_arguments():
    label(["a"], name="Ada", to=Address("Oslo"), api_key="sk-0123456789")
    Post().send("p1")


class Secret:
    def __init__(self, text):
        self._secret_value = text


@read
def fetch_token(login):
    return "hidden-in-a-result"


def handles_secrets():
    ship(fetch_token(Secret("hidden-in-an-object")))
    return {"password": "hidden-in-the-ending"}


def ledger():
    return Path(os.environ["AGENTIDEM_DIR"], "ledger")


@write
def book(entry):
    with ledger().open("a") as file:
        print(entry, file=file)


@read
def is_booked(entry):
    return ledger().exists() and entry in ledger().read_text().split()


def books():
    if not is_booked("e1"):
        book("e1")


LOCK = threading.Lock()


def books_under_lock():
    with LOCK:
        books()


def remembers_in_memory():
    if "e1" not in SHIPPED:
        book("e1")
        SHIPPED.append("e1")


@write
async def book_async(entry):
    SHIPPED.append(entry)


async def books_async():
    if not is_shipped("e1"):
        await book_async("e1")


ASYNC_LOCK = asyncio.Lock()


async def books_async_under_lock():
    async with ASYNC_LOCK:
        await books_async()


KEY_OF_THIS_PROCESS = uuid.uuid4().hex


def key_from_import():
    ship_once("p1", KEY_OF_THIS_PROCESS)


def stops_gracefully():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    books()


def on_event(event):
    if event["type"] == "paid":
        SHIPPED.append("paid")
    elif "paid" in SHIPPED:
        ship_once(event["parcel"], event["parcel"])


def reads_stdin():
    ship_once(sys.stdin.read(), os.environ["PARCEL"])


def hangs_after_error():
    try:
        ship_once("p1", "p1")
    except ConnectionError:
        threading.Event().wait()


def state_on_disk():
    done = Path(os.environ["DONE"])
    if not done.exists():
        ship("p1")
        done.touch()


@write
def order_label(parcel):
    urllib.request.urlopen(os.environ["API"] + "/labels", b"parcel=" + parcel.encode()).close()


def with_a_service():
    ship_once("p1", "p1")
    order_label("p1")


def waits():
    read(time.sleep)(0.02)
    ship_once("p1", "p1")


def talks():
    print("out", os.environ["AGENTIDEM_ATTEMPT"])
    print("err", file=sys.stderr)
    ship_once("p1", "p1")
    return {"shipped": 1}


if __name__ == "__main__":
    globals()[sys.argv[1]]()
