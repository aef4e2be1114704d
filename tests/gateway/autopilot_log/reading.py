"""Logs as the field's own tools read them."""

from typing import NamedTuple

from pymavlink import DFReader
from pyulog import ULog


class Content(NamedTuple):
    counts: list[int]
    parameters: int
    marks: int
    """Of gaps."""

    @property
    def holes(self):
        return sum(b != a + 1 for a, b in zip(self.counts, self.counts[1:], strict=False))


def read(path):
    if path.suffix == ".ulg":
        log = ULog(str(path))
        assert not log.file_corruption
        return Content(list(log.get_dataset("sensor").data["count"]), len(log.initial_parameters), len(log.dropouts))
    reader = DFReader.DFReader_binary(str(path))
    messages = list(iter(reader.recv_msg, None))
    assert sum(message.fmt.len for message in messages) == path.stat().st_size
    reader.close()
    texts = [each.Message for each in messages if each.get_type() == "MSG"]
    assert texts[0].startswith("ArduCopter")
    counts = [each.Count for each in messages if each.get_type() == "IMU"]
    return Content(counts, len(reader.params), sum("missing" in text for text in texts))
