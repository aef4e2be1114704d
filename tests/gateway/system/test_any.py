"""What every system must do alike. `make test-windows` runs this under Wine too."""

import asyncio
import errno
import json
import os
import subprocess
import sys
import threading

import pytest

from mavsec import files
from mavsec.control import Client, NotRunningError
from mavsec.control.protocol import socket_for
from mavsec.control.server import ControlServer
from mavsec.errors import MavsecError
from mavsec.system import channel, disk, process
from mavsec.system.loop import new_loop


def test_a_private_file_is_the_owners_alone_and_a_public_one_is_not(tmp_path):
    files.write_atomic(tmp_path / "key", b"secret", mode=files.PRIVATE)
    files.write_atomic(tmp_path / "notice", b"a\nb", mode=files.PUBLIC)
    assert (disk.is_private(tmp_path / "key"), disk.is_private(tmp_path / "notice")) == (True, False)
    assert (tmp_path / "notice").read_bytes() == b"a\nb"


def test_a_file_is_replaced_whole_while_it_is_read(tmp_path):
    (path := tmp_path / "settings").write_bytes(b"old")
    reader = path.open("rb")
    threading.Timer(0.1, reader.close).start()
    files.write_atomic(path, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new"]


def test_a_folders_lock_admits_one_at_a_time(tmp_path):
    order = []

    def second():
        with disk.locked(tmp_path):
            order.append("second")

    with disk.locked(tmp_path):
        (thread := threading.Thread(target=second)).start()
        thread.join(0.3)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]


def test_a_control_address_has_one_holder_and_is_free_when_it_has_gone(tmp_path):
    async def serve():
        server = ControlServer({})
        await server.listen(socket_for(tmp_path))
        with pytest.raises(OSError) as caught:
            channel.Door(socket_for(tmp_path))
        assert caught.value.errno == errno.EADDRINUSE
        (await asyncio.to_thread(Client, tmp_path)).close()
        await server.close()

    with asyncio.Runner(loop_factory=new_loop) as runner:
        for _ in range(2):
            runner.run(serve())
            with pytest.raises(NotRunningError):
                Client(tmp_path)


def test_stopping_in_the_middle_of_a_request_logs_no_traceback(tmp_path, caplog):
    async def serve():
        begun = asyncio.Event()

        async def endless(session):
            begun.set()
            await asyncio.Event().wait()

        def ask():
            with Client(tmp_path) as client, pytest.raises(MavsecError):
                client.call("endless")

        server = ControlServer({"endless": endless})
        await server.listen(socket_for(tmp_path))
        asking = asyncio.create_task(asyncio.to_thread(ask))
        await begun.wait()
        await server.close()
        await asking

    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(serve())
    assert caplog.text == ""


def test_a_child_learns_that_its_parent_has_gone():
    code = "from mavsec.system import process; process.wait_for_parent(); raise SystemExit(7)"
    child = process.start_child([sys.executable, "-c", code], os.environ)
    with pytest.raises(subprocess.TimeoutExpired):
        child.wait(0.5)
    child.stdin.close()
    assert child.wait(60) == 7


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere the system itself guards the channel")
def test_the_channel_admits_only_who_can_read_its_file(tmp_path):
    async def serve():
        server = ControlServer({})
        await server.listen(address := socket_for(tmp_path))
        assert disk.is_private(address)
        with disk.open_unless_link(tmp_path / address) as file:
            port = int(file.read().split()[2])
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b'{"version": 1, "method": "status"}\n')
        assert json.loads(await reader.read())["error"]["code"] == "permission"
        writer.close()
        await server.close()

    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(serve())
