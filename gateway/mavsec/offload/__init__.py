"""AES-256-GCM records through the FPGA accelerator, with software behind it. See docs/reference/fpga.md."""

from mavsec.offload.accelerator import Accelerator, Status

__all__ = ["Accelerator", "Status"]
