"""A stand-in for the Pi's firmware, which QEMU does not run. It follows Raspberry Pi's documentation of config.txt."""

from types import SimpleNamespace

BOARDS = {
    "zero-2-w": ("kernel7.img", "kernel8.img", "bcm2837-rpi-zero-2-w.dtb", "bcm2710-rpi-zero-2-w.dtb"),
    "3": ("kernel7.img", "kernel8.img", "bcm2837-rpi-3-b.dtb", "bcm2710-rpi-3-b.dtb"),
    "4": ("kernel7l.img", "kernel8.img", "bcm2711-rpi-4-b.dtb", "bcm2711-rpi-4-b.dtb"),
    "5": (None, "kernel_2712.img", None, "bcm2712-rpi-5-b.dtb"),
}
"""The kernel that each expects in 32 and in 64 bits, and its device tree by mainline's name and by Raspberry Pi's."""


def load(read, tryboot=False, board="3"):
    """What the firmware would start. `read(name)` gives a file of the boot partition, or None."""
    config = read("tryboot.txt" if tryboot else "config.txt")
    assert config is not None, "the firmware finds no configuration"
    settings = {"cmdline": "cmdline.txt", "os_prefix": ""}
    for line in config.decode("ascii", "replace").splitlines():
        line = line[:98].strip()
        assert not line.startswith(("[", "include")), f"the stand-in has no filters and no includes: {line}"
        if line.startswith("initramfs "):
            settings["initramfs"] = line.split()[1]
        elif "=" in line and not line.startswith("#"):
            name, _, settings[name] = line.partition("=")

    kernel_32, kernel_64, upstream_tree, tree = BOARDS[board]
    in_64_bits = settings.get("arm_64bit", "1" if board in ("4", "5") else "0") != "0"
    settings.setdefault("kernel", kernel_64 if in_64_bits else kernel_32)
    tree = upstream_tree if settings.get("upstream_kernel") == "1" else tree
    prefix = settings["os_prefix"]
    if not (read(prefix + settings["kernel"]) and read(prefix + tree)):
        prefix = ""  # silently
    kernel = read(prefix + settings["kernel"])
    assert kernel, "the firmware finds no kernel"
    return SimpleNamespace(
        kernel=kernel,
        tree=read(prefix + tree),
        initramfs=read(prefix + settings["initramfs"]) if "initramfs" in settings else None,
        cmdline=(read(prefix + settings["cmdline"]) or b"").decode().partition("\n")[0].strip(),
    )
