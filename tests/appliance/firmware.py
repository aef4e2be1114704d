"""A stand-in for the Pi's firmware, which QEMU does not run. It follows Raspberry Pi's documentation of config.txt."""

from types import SimpleNamespace


def load(read, tryboot=False, tree="bcm2837-rpi-3-b.dtb"):
    """What the firmware would start. `read(name)` gives a file of the boot partition, or None."""
    config = read("tryboot.txt" if tryboot else "config.txt")
    assert config is not None, "the firmware finds no configuration"
    settings = {"kernel": "kernel8.img", "cmdline": "cmdline.txt", "os_prefix": ""}
    for line in config.decode("ascii", "replace").splitlines():
        line = line[:98].strip()
        assert not line.startswith(("[", "include")), f"the stand-in has no filters and no includes: {line}"
        if line.startswith("initramfs "):
            settings["initramfs"] = line.split()[1]
        elif "=" in line and not line.startswith("#"):
            name, _, settings[name] = line.partition("=")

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
