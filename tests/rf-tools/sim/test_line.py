import random

from rfbench.sim import Clock
from rfbench.sim.native import Line

BYTE_A_SECOND = 10


def test_a_line_gives_what_has_arrived_in_order_less_what_overflowed():
    clock, dice, capacity = Clock(), random.Random(1), 40
    line, wire, buffer, spills = Line(clock, BYTE_A_SECOND, capacity), b"", b"", 0
    for _ in range(3000):
        line.push(data := dice.randbytes(dice.choice([0, 1, 7, 60])))
        clock.run(seconds := dice.randrange(40))
        buffer, wire = buffer + (wire + data)[:seconds], (wire + data)[seconds:]
        assert (line.peek(), line.underway(), line.held) == (buffer, len(wire), len(buffer + wire))
        if dice.random() < 0.5:
            assert line.spill() == len(buffer[capacity:])
            buffer, spills = buffer[:capacity], spills + (len(buffer) > capacity)
        most = dice.randrange(35)
        assert line.take(most) == buffer[:most]
        buffer = buffer[most:]
    assert spills > 100


def test_a_host_reads_each_fifo_and_the_rest_when_the_line_falls_idle():
    clock, reads = Clock(), []
    line = Line(clock, BYTE_A_SECOND, 70, lambda data: reads.append((clock.now, data)))
    data = bytes(range(100))
    assert (line.offer(data[:50]), line.offer(data[50:])) == (0, 30)
    clock.run(200)
    assert reads == [(32, data[:32]), (64, data[32:64]), (70, data[64:70])]
