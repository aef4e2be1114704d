"""The image in QEMU, with no way out to a network. A stand-in for the firmware picks its kernel from the card."""

import itertools
import os
import re
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from rfbench.demo import free_port
from tests.appliance import firmware

PATIENCE = int(os.environ.get("IMAGE_PATIENCE", 900))
FORWARDED = (22, 443, 5760, 8080)
PLAIN_WRITES = "discard=off,write-zeroes=off,request-merging=off"
"""A merged request can have too many parts for blklogwrites, which then leaves a hole in its log."""
# Defences of the kernel that make an emulator translate the same code again and again.
FASTER = "nokaslr norandmaps mitigations=off init_on_alloc=0 cryptomgr.notests lsm=yama"
_starts = itertools.count(1)


def until(condition, what, patience=PATIENCE, pause=0.5):
    deadline = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(pause)
    return found


class Machine:
    """`radio` is a pseudo-terminal for ttyAMA0. `run` uses systemd's debug shell, on a console that no Pi has."""

    def __init__(self, card, radio=None, record=None, usb=False, tryboot=False):
        self.card, self._radio, self._record, self._usb = card, radio, record, usb
        self.ports = {port: free_port(socket.SOCK_STREAM) for port in FORWARDED}
        self.console = card.path.with_suffix(f".{next(_starts)}.console")
        self._loaded = firmware.load(card.find, tryboot)
        self._shell = None

    def __enter__(self):
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            (self.folder / "vmlinuz").write_bytes(self._loaded.kernel)
            (self.folder / "initrd.img").write_bytes(self._loaded.initramfs)
            self.started = time.monotonic()
            command = [*self._command(), "-qmp", "stdio"]
            events = stack.enter_context((self.folder / "events").open("w"))
            self.process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=events))
            stack.callback(self.process.kill)
            self.process.stdin.write(b'{"execute": "qmp_capabilities"}\n')
            self.process.stdin.flush()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *error):
        if self._shell:
            self._shell.close()
        self._cleanup.close()

    def ending(self):
        """Waits for the machine to stop: `guest-shutdown`, `guest-reset`, or `watchdog`."""
        self.process.wait(PATIENCE)
        events = (self.folder / "events").read_text()
        return "watchdog" if '"WATCHDOG"' in events else re.search(r'"reason": "([\w-]+)"', events)[1]

    def asked_for_tryboot(self):
        """The flag that a Pi's firmware would keep for the next start, as the kernel's module reports it."""
        return "tryboot: asked the firmware for a trial" in self.console.read_text(errors="replace")

    def wait(self, condition, what, patience=PATIENCE):
        def met():
            assert self.process.poll() is None, f"the machine stopped before {what}; see {self.console}"
            return condition()

        return until(met, what, patience)

    def run(self, command, check=True):
        if self._shell is None:
            self._open_shell()
        self._shell.sendall(
            f"echo BEGIN''-; ({command}) 2>&1 </dev/null | cat; echo END''-${{PIPESTATUS[0]}}-\n".encode()
        )
        status, output = self._read(r"(?s)BEGIN-\n(?P<output>.*)END-(?P<status>\d+)-").group("status", "output")
        assert not check or status == "0", f"{command}: {output}"
        return output.strip()

    def send(self, command):
        """For a command after which nothing answers."""
        self.run("true")
        self._shell.sendall(f"{command}\n".encode())

    def show(self, unit, name):
        return self.run(f"systemctl show --value --property={name} {unit}")

    def _open_shell(self):
        self.wait((self.folder / "shell").exists, "QEMU's console")
        self._shell = socket.socket(socket.AF_UNIX)
        self._shell.connect(str(self.folder / "shell"))
        self._shell.settimeout(2)

        def answers():
            self._shell.sendall(b"stty -echo; PS1=; bind 'set enable-bracketed-paste off'; echo READY''-\n")
            with suppress(TimeoutError):
                return self._read("READY-")

        self.wait(answers, "the debug shell")
        self._shell.settimeout(PATIENCE)

    def _read(self, pattern):
        data = b""
        while not (match := re.search(pattern, data.decode(errors="replace").replace("\r", ""))):
            data += (more := self._shell.recv(65_536))
            assert more, f"the machine stopped; see {self.console}"
        return match

    def _command(self):
        forwards = ",".join(f"hostfwd=tcp:127.0.0.1:{outer}-:{inner}" for inner, outer in self.ports.items())
        kernel = self._loaded.cmdline + f" console=hvc0 systemd.debug_shell=hvc1 {FASTER}"
        disk = f"driver=file,node-name=card,filename={self.card.path},cache.no-flush=on"
        if self._record:
            self._record.write_bytes(b"")
            disk = (
                f"driver=blklogwrites,node-name=card,file.driver=file,file.filename={self.card.path},"
                f"log.driver=file,log.filename={self._record},log-super-update-interval=1,"
                "file.cache.no-flush=on,log.cache.no-flush=on"
            )
        usb = ["-device", "qemu-xhci", "-device", "usb-serial,chardev=usb,always-plugged=on"]
        usb += ["-chardev", f"file,id=usb,path={self.folder}/usb"]
        return [
            *("qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a53", "-m", "1024", "-smp", "1"),
            *("-nodefaults", "-display", "none", "-no-reboot", "-rtc", "base=1970-01-02"),
            *("-kernel", self.folder / "vmlinuz", "-initrd", self.folder / "initrd.img", "-append", kernel),
            *("-blockdev", disk, "-device", f"virtio-blk-device,drive=card,{PLAIN_WRITES}"),
            *("-netdev", f"user,id=net,restrict=on,{forwards}", "-device", "virtio-net-device,netdev=net"),
            *("-device", "virtio-rng-device", "-device", "i6300esb", "-device", "virtio-serial-device"),
            *("-chardev", f"file,id=log,path={self.console}", "-device", "virtconsole,chardev=log"),
            *("-chardev", f"socket,id=shell,path={self.folder}/shell,server=on,wait=off"),
            *("-device", "virtconsole,chardev=shell"),
            *("-chardev", f"serial,id=uart,path={self._radio}" if self._radio else "null,id=uart"),
            *("-serial", "chardev:uart"),
            *(usb if self._usb else []),
        ]


class Pi3(Machine):
    """It has no shell and no console. QEMU's model of the Pi's watchdog fires as soon as it is set."""

    def _command(self):
        (self.folder / "dtb").write_bytes(self._loaded.tree)
        kernel = self._loaded.cmdline + f" module_blacklist=bcm2835_wdt maxcpus=1 {FASTER}"
        return [
            *("qemu-system-aarch64", "-M", "raspi3b", "-nodefaults", "-display", "none", "-no-reboot"),
            *("-kernel", self.folder / "vmlinuz", "-initrd", self.folder / "initrd.img", "-dtb", self.folder / "dtb"),
            *("-append", kernel, "-drive", f"if=sd,format=raw,cache=unsafe,file={self.card.path}"),
            *("-chardev", f"serial,id=uart,path={self._radio}", "-serial", "chardev:uart"),
        ]
