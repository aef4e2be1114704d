import asyncio
import threading

from mavsec.daemon.driver import Driver
from mavsec.link import Output
from mavsec.system.loop import new_loop


class ScriptedLink:
    def __init__(self, wake):
        self.wake, self.calls, self.deadline = wake, [], float("inf")

    def send(self, frame, now, arrived):
        self.calls.append(frame)
        return frame != b"can wait"

    def close(self):
        self.calls.append("close")

    def receive(self, data, now, source):
        if data == b"fault":
            raise IndexError
        self.calls.append(data)
        return data != b"can wait"

    def poll(self, now):
        self.calls.append("poll")
        self.polled = now
        deadline = self.deadline if now < self.deadline - 1e-6 else float("inf")
        return Output(b"", [], [], deadline)


def drive(scenario):
    async def main():
        outputs = []
        driver = Driver(ScriptedLink, lambda output, now: outputs.append(output))
        await asyncio.sleep(0)
        driver.link.calls.clear()
        async with asyncio.timeout(60):
            await scenario(driver, outputs)
        driver.close()

    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(main())


async def polls(link, count):
    while link.calls.count("poll") < count:
        await asyncio.sleep(0.001)


def test_radio_bytes_are_polled_at_once_and_frames_that_come_together_once():
    async def scenario(driver, outputs):
        driver.receive(b"bytes", 0)
        assert driver.link.calls == [b"bytes", "poll"]
        driver.send(b"one", None, 0)
        driver.send(b"two", None, 0)
        driver.flush()
        driver.flush()
        assert driver.link.calls[2:] == [b"one", b"two", "poll"]
        driver.send(b"can wait", None, 0)
        driver.flush()
        driver.receive(b"can wait", 0)
        assert driver.link.calls[-2:] == [b"can wait"] * 2

    drive(scenario)


def test_the_link_is_polled_at_its_deadline_and_when_a_thread_wakes_it():
    async def scenario(driver, outputs):
        link = driver.link
        link.deadline = asyncio.get_running_loop().time() + 0.5
        driver.receive(b"", 0)
        await polls(link, 2)
        assert link.polled >= link.deadline - 1e-6
        threading.Thread(target=link.wake).start()
        await polls(link, 3)

    drive(scenario)


def test_a_link_that_raises_is_replaced(caplog):
    async def scenario(driver, outputs):
        broken = driver.link
        driver.receive(b"fault", 0)
        assert driver.link is not broken
        await polls(driver.link, 1)
        assert [event.kind for event in outputs[0].events] == ["down"]

    drive(scenario)
    assert "IndexError" in caplog.text
