import pytest

from mavsec.config import FilterConfig
from mavsec.routing import duplicates, filters, routes
from tests.gateway.frames import Voice
from tests.gateway.routing.board import Board


@pytest.fixture
def board():
    """An autopilot 1/1, its camera 1/100, another vehicle 2/1, and a station."""
    board = Board().add("autopilot", "camera", "other", "station")
    for name, ids in (("autopilot", (1, 1)), ("camera", (1, 100)), ("other", (2, 1)), ("station", (255, 190))):
        board.send(name, Voice(*ids).attitude())
    return board


def command(system=1, component=1):
    return Voice(255, 190).command(system, component)


@pytest.mark.parametrize(
    ("target", "reached"),
    [
        ((0, 0), {"autopilot", "camera", "other"}),
        ((0, 100), {"autopilot", "camera", "other"}),
        ((1, 1), {"autopilot"}),
        ((1, 100), {"camera"}),
        ((1, 0), {"autopilot", "camera"}),
        ((1, 154), {"autopilot", "camera"}),
        ((2, 1), {"other"}),
        ((9, 1), {"autopilot", "camera", "other"}),
        ((255, 190), {"autopilot", "camera", "other"}),
    ],
)
def test_a_frame_goes_where_its_target_was_heard(board, target, reached):
    assert board.send("station", command(*target)) == reached
    assert board.router.unroutable == (target[0] == 9)


def test_frames_are_forwarded_as_they_came(board):
    for frame in (Voice().attitude(v1=True), Voice(key=bytes(32)).attitude(), Voice().raw()):
        assert board.send("autopilot", frame) == {"camera", "other", "station"}
        assert board.got["station"][-1] == frame


def test_a_senders_ids_heard_elsewhere_block_no_delivery_and_steal_no_route(board):
    board.send("autopilot", Voice(255, 190).attitude())
    board.send("other", Voice(1, 1).attitude())
    assert board.send("station", command()) == {"autopilot", "other"}
    assert "station" in board.send("camera", Voice(1, 100).command(255, 190))


def test_an_unknown_message_teaches_no_route(board):
    board.send("other", Voice(9, 1).raw())
    assert board.send("station", command(9)) == {"autopilot", "camera", "other"}


def test_a_route_gives_way_to_a_newer_one_and_never_just_expires(board):
    board.now = 1000
    board.router.expire(board.now)
    assert (board.send("station", command(1)), board.send("station", command(2))) == ({"autopilot"}, {"other"})
    board.send("camera", Voice(2, 1).attitude(2))
    board.router.expire(board.now)
    assert board.send("station", command(2)) == board.send("station", command(2, 0)) == {"camera"}


def test_a_radios_route_gives_way_to_no_endpoint():
    board = Board().add("radio", radio=True).add("wifi", "station")
    board.send("radio", Voice().autopilot())
    board.now = 1000
    board.send("wifi", Voice().attitude())
    board.router.expire(board.now)
    assert board.send("station", command()) == {"radio", "wifi"}


def test_thousands_of_senders_take_bounded_memory_and_are_all_reached(board):
    for system in range(3, 103):
        for component in range(1, 31):
            board.send("other", Voice(system, component).attitude())
    assert len(board.ports["other"].routes.senders) == routes.MAX_SENDERS
    assert board.send("station", command(102, 30)) == board.send("station", command(2)) == {"other"}
    assert board.send("station", command()) == {"autopilot"}


def test_nothing_goes_from_radio_to_radio_unless_configured():
    board = Board().add("captured", "victim", radio=True).add("relay", radio=True, forward=True).add("station")
    board.send("victim", Voice(2, 1).autopilot())
    assert board.send("captured", command(2)) == set()
    assert board.send("captured", command(9)) == {"station"}
    assert board.send("captured", command(0, 0)) == {"station"}
    assert board.send("relay", command(2, 0)) == board.send("station", Voice(255, 190).command(2, 1, 5)) == {"victim"}


def test_radio_status_stays_on_its_side_of_a_radio_and_teaches_no_route():
    board = Board().add("radio", radio=True).add("modem", "station")
    report = Voice(51, 68).say("radio_status", 1, 2, 3, 4, 5, 6, 7)
    assert board.send("modem", report) == {"station"}
    assert board.send("radio", report) == set()
    assert board.send("station", command(51, 68)) == {"modem", "radio"}


def test_a_read_only_port_listens_and_reaches_nobody(board):
    board.add("viewer", read_only=True)
    assert board.send("viewer", command()) == board.send("viewer", Voice(1, 154).autopilot(armed=True)) == set()
    assert board.router.vehicles.armed == []
    assert "viewer" in board.send("autopilot", Voice().attitude())
    assert {"autopilot", "camera"} <= board.send("station", command(1, 154))


def test_sniffers_get_frames_for_others():
    board = Board(sniffer_system=254).add("autopilot", "station", "tool", "bystander").add("logger", sniff=True)
    board.send("autopilot", Voice().autopilot())
    board.send("tool", Voice(254, 1).station())
    assert board.send("station", command()) == {"autopilot", "tool", "logger"}


def test_a_group_shares_routes_and_does_not_talk_to_itself():
    board = Board().add("lte", "wifi", group="ground").add("autopilot")
    assert board.send("lte", Voice(255, 190).station()) == {"autopilot"}
    assert board.send("autopilot", Voice().command(255, 190)) == {"lte", "wifi"}


def test_duplicates_are_removed_within_their_window_and_still_teach_a_route():
    board, frame = Board(duplicate_window_ms=100).add("lte", "wifi", "autopilot"), Voice(255, 190).station()
    assert board.send("lte", frame) == {"wifi", "autopilot"}
    board.now = 0.09
    assert (board.send("wifi", frame), board.router.duplicates) == (set(), 1)
    assert board.send("autopilot", Voice().command(255, 190)) == {"lte", "wifi"}
    board.now = 0.11
    assert board.send("lte", frame) == {"wifi", "autopilot"}


def test_a_command_that_comes_over_two_radios_is_delivered_once():
    board, frame = Board().add("one", "two", radio=True).add("autopilot"), command(0, 0)
    assert board.send("one", frame) == {"autopilot"}
    board.now = 1.9
    assert board.send("two", frame) == set()
    assert board.send("one", frame) == {"autopilot"}  # its sender said it again


def test_the_table_of_duplicates_is_bounded():
    recent = duplicates.Duplicates(10)
    assert not any(recent.seen(str(number).encode(), 0) for number in range(3 * duplicates.MAX_FRAMES))
    assert len(recent._recent) == duplicates.MAX_FRAMES


@pytest.mark.parametrize("direction", ["incoming", "outgoing"])
@pytest.mark.parametrize(
    ("settings", "passed"),
    [
        ({"allow_messages": ["HEARTBEAT"]}, [0]),
        ({"allow_messages": []}, []),
        ({"allow_systems": []}, []),
        ({"allow_components": []}, []),
        ({"block_messages": []}, [0, 1, 2, 3]),
        ({"block_messages": [0]}, [1, 2, 3]),
        ({"allow_systems": [2]}, [2]),
        ({"block_systems": [2]}, [0, 1, 3]),
        ({"allow_components": [100]}, [3]),
        ({"block_components": [100]}, [0, 1, 2]),
        ({"allow_messages": [30], "allow_systems": [1], "block_components": [100]}, [1]),
    ],
)
def test_filters(direction, settings, passed):
    rules = {direction: FilterConfig(**settings)}
    board = (
        Board()
        .add("a", **rules if direction == "incoming" else {})
        .add("b", **rules if direction == "outgoing" else {})
    )
    frames = [Voice().autopilot(), Voice().attitude(), Voice(2, 1).attitude(), Voice(1, 100).attitude()]
    for frame in frames:
        board.send("a", frame)
    assert board.got["b"] == [frames[index] for index in passed]
    assert board.ports["a"].counts.filtered_in + board.ports["b"].counts.filtered_out == 4 - len(passed)


@pytest.mark.parametrize(("offered", "expected"), [(50, 5), (7, 5), (5, 5), (2, 2)])
def test_a_rate_limit_holds_for_each_sender_and_only_its_message(offered, expected):
    board = Board().add("a").add("b", outgoing=FilterConfig(max_hz={"ATTITUDE": 5}))
    frames = Voice(1, 1).attitude(), Voice(2, 1).attitude(), Voice().autopilot()
    for step in range(20 * offered):
        board.now = step / offered + 0.003 * (step % 3)
        for frame in frames:
            board.send("a", frame)
    assert [board.got["b"].count(frame) / 20 for frame in frames] == pytest.approx(
        [expected, expected, offered], abs=0.1
    )


def test_the_table_of_rates_is_bounded():
    board = Board().add("a", incoming=FilterConfig(max_hz={30: 1}))
    for number in range(2 * filters.MAX_STREAMS):
        board.send("a", Voice(number % 250, number // 250).attitude())
    assert len(board.ports["a"].incoming._due) == filters.MAX_STREAMS


def test_what_has_waited_over_a_second_reaches_no_autopilot_even_one_that_has_not_spoken():
    board = Board().add("autopilot", "silent", "station", "other station").add("viewer", read_only=True)
    board.send("autopilot", Voice().autopilot())
    board.send("other station", Voice(254, 190).station())
    board.ports["station"].waited = board.ports["autopilot"].waited = 1.1
    assert board.send("station", command(0, 0)) == {"other station", "viewer"}
    assert board.send("autopilot", Voice().attitude()) == {"silent", "station", "other station", "viewer"}
