"""What a receiver does with a command that was changed on the way, and with one that is played again."""

from collections.abc import Callable
from dataclasses import dataclass

from mavsec.link import Settings
from rfbench.experiments.payload_ciphers import with_payload
from rfbench.frames import Talker, decode, mavlink, payload
from rfbench.sim import Packet, RadioPair, SecurePair


@dataclass
class Outcome:
    flips: int = 0
    flips_obeyed: int = 0
    """Changed copies that reached the autopilot as a valid frame."""
    exact: int = 0
    """Those of them in which just the chosen bit differed."""
    replay_obeyed: bool = False


def _command() -> bytes:
    station = Talker(255, 190)
    station.say.command_long_send(1, 1, mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 0, 1, 0, 0, 0, 0, 0, 0)
    return station.take()[0]


def _flipped(data: bytes, bit: int) -> bytes:
    return (int.from_bytes(data) ^ 1 << bit).to_bytes(len(data))


def of_frames(seal: Callable[[bytes], bytes], receive: Callable[[bytes], bytes | None]) -> Outcome:
    """Each bit of the payload is flipped in turn, and the checksum mended."""
    sent, outcome = seal(_command()), Outcome()
    honest = receive(sent)
    assert honest
    for bit in range(8 * len(payload(sent))):
        outcome.flips += 1
        got = receive(with_payload(sent, _flipped(payload(sent), bit)))
        if got and decode(got):
            outcome.flips_obeyed += 1
            outcome.exact += payload(got) == _flipped(payload(honest), bit)
    outcome.replay_obeyed = receive(sent) == honest
    return outcome


def of_link(cipher: str, seed: int) -> Outcome:
    """On a simulated link, a command's record is jammed and recorded. Each bit is flipped in turn and the copy played.

    Then the true record is played, which must get through or the trial would prove nothing, and then played again.
    """
    radios, recorded = RadioPair("serial", seed=seed), list[Packet]()
    pair = SecurePair(radios, Settings(radios.profile, cipher, padding=False))
    pair.connect()
    pair.run(6.0)  # until it has sounded the radio, and is silent
    radios.ground.taps.append(recorded.append)
    radios.ground.outage(60)
    pair.ground.send(_command())
    pair.run(0.03)
    record = b"".join(packet.data for packet in recorded).strip(b"\0")

    def play(data: bytes) -> int:
        before = len(pair.air.arrivals)
        pair.air.link.receive(b"\0" + data + b"\0", pair.air.now)
        pair.air.wake()
        pair.run(0.0005)
        return len(pair.air.arrivals) - before

    flips = 8 * len(record)
    obeyed = sum(play(_flipped(record, bit)) for bit in range(flips))
    if not obeyed and play(record) != 1:
        raise RuntimeError("the recorded command did not get through unchanged")
    return Outcome(flips, obeyed, replay_obeyed=bool(play(record)))
