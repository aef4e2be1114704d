import asyncio
import socket
import sys
from contextlib import contextmanager

import pytest

from mavsec.system.loop import new_loop
from mavsec.system.reactor import Alarm, Reader, stay_alert

FOREVER = 3600.0
LOOPS = pytest.mark.parametrize("make_loop", [new_loop, asyncio.SelectorEventLoop])
DOZES = pytest.mark.skipif(sys.platform != "linux", reason="nothing dozes elsewhere")


def run(scenario, make_loop=new_loop):
    with asyncio.Runner(loop_factory=make_loop) as runner:
        runner.run(asyncio.wait_for(scenario(), 60))


@contextmanager
def source(heard, doze=0.0):
    """Gives a function that sends it a byte."""
    near, far = socket.socketpair()

    def read():
        heard.put_nowait(near.recv(1))
        if doze:
            reader.doze(doze, asyncio.get_running_loop().time())

    reader = Reader(near.fileno(), read)
    reader.start()
    with near, far:
        yield far.send
        reader.stop()


async def lull(send, heard):
    """Makes a source busy enough to doze."""
    while not asyncio.get_running_loop().reactor.dozing:
        send(b".")
        await heard.get()


@LOOPS
def test_an_alarm_rings_once_at_the_time_last_set_and_never_if_cancelled(make_loop):
    async def scenario():
        clock, rang = asyncio.get_running_loop().time, asyncio.Queue()
        moved, cancelled = Alarm(lambda: rang.put_nowait(clock())), Alarm(lambda: rang.put_nowait(None))
        for alarm in (moved, cancelled):
            alarm.set(clock())
        cancelled.cancel()
        moved.set(FOREVER + clock())
        moved.set(due := clock() + 0.02)
        assert await rang.get() > due - 0.016  # the step of a plain loop's clock on Windows
        await asyncio.sleep(0.02)
        assert rang.empty()

    run(scenario, make_loop)


@LOOPS
def test_a_reader_that_keeps_raising_is_reported_and_starves_nothing(make_loop):
    async def scenario():
        errors, heard, (near, far) = [], asyncio.Queue(), socket.socketpair()
        asyncio.get_running_loop().set_exception_handler(lambda _, context: errors.append(context["exception"]))
        with near, far:
            (broken := Reader(near.fileno(), lambda: 1 / 0)).start()
            far.send(b"never read")
            with source(heard) as send:
                Alarm(lambda: asyncio.get_running_loop().call_later(0.001, send, b"a")).set(0)
                assert await heard.get() == b"a"
            broken.stop()
        assert {type(error) for error in errors} == {ZeroDivisionError}

    run(scenario, make_loop)


@DOZES
def test_a_dozing_source_wakes_nothing_and_is_read_before_whatever_does():
    async def scenario():
        heard, loop = asyncio.Queue(), asyncio.get_running_loop()
        with source(heard) as command, source(heard, FOREVER) as telemetry:
            await lull(telemetry, heard)
            telemetry(b"t")
            command(b"c")
            assert [await heard.get(), await heard.get()] == [b"t", b"c"]
            Alarm(lambda: heard.put_nowait(b"alarm")).set(due := loop.time() + 0.05)
            telemetry(b"t")
            assert (await heard.get(), loop.time() > due - 1e-6, await heard.get()) == (b"t", True, b"alarm")

    run(scenario)


@DOZES
def test_a_doze_ends_by_itself_and_none_lasts_or_begins_while_an_answer_is_awaited():
    async def scenario():
        heard, loop = asyncio.Queue(), asyncio.get_running_loop()
        with source(heard, 0.1) as brief, source(heard, FOREVER) as long:
            await lull(brief, heard)
            brief(b"b")
            assert await heard.get() == b"b"
            await asyncio.sleep(0.11)
            await lull(long, heard)
            stay_alert(loop.time() + FOREVER)
            for _ in range(20):
                long(b"l")
                assert await heard.get() == b"l"

    run(scenario)
