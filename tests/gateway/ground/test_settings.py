import pytest

from mavsec import keys
from mavsec.config import ConfigError
from mavsec.errors import MavsecError
from mavsec.ground import settings
from mavsec.operations.node_keys import NodeKeys
from mavsec.radios import setup, stored
from rfbench.sim import RadioPair, VirtualPort


@pytest.fixture
def file(tmp_path):
    keys.pair(tmp_path / "keys")
    return settings.begin(tmp_path / "new" / "mavsec.toml")


def test_the_first_settings_stay_on_loopback(file):
    config = file.read().config
    assert [endpoint.url for endpoint in config.endpoint] == ["udpout:127.0.0.1:14550"]
    assert config.web.enabled and config.web.listen.startswith("127.0.0.1:")


def test_a_file_with_a_mistake_is_left_as_it_is(file):
    file.path.write_text("[[radio]\n")
    with pytest.raises(ConfigError):
        settings.begin(file.path)
    assert file.path.read_text() == "[[radio]\n"


@pytest.mark.parametrize("name", ["keys", "keys/ground", f"keys/ground/{keys.store.NODE_FILE}"])
def test_the_key_is_taken_from_whatever_the_pilot_points_at(file, tmp_path, name):
    settings.take_key(file, tmp_path / name)
    assert NodeKeys.of(file).node().certificate == keys.load_node(tmp_path / "keys/ground").certificate


def test_the_aircrafts_key_and_another_fleets_are_refused(file, tmp_path):
    with pytest.raises(MavsecError, match="air"):
        settings.take_key(file, tmp_path / "keys/air")
    own = settings.take_key(file, tmp_path / "keys").node
    keys.pair(tmp_path / "others")
    with pytest.raises(MavsecError):
        settings.take_key(file, tmp_path / "others")
    assert NodeKeys.of(file).node() == own


def test_a_key_that_lies_in_the_folder_is_found_unless_there_are_two(file, tmp_path):
    own = tmp_path / "keys/ground" / keys.store.NODE_FILE
    assert settings.key_in(tmp_path / "keys") == own
    assert settings.key_in(tmp_path / "keys/air") is None
    keys.pair(tmp_path / "others")
    (tmp_path / "keys/other.bundle").write_bytes((tmp_path / "others/ground" / own.name).read_bytes())
    assert settings.key_in(tmp_path / "keys") is None


def test_a_radio_in_another_socket_keeps_its_settings_and_is_not_asked_again(file, tmp_path):
    settings.take_key(file, tmp_path / "keys")
    port = VirtualPort(RadioPair("sik").ground)
    port.name = str(tmp_path / "first")
    settings.use_radio(file, setup.show(port))
    file.path.write_text(file.read().text.replace('model = "sik"', 'model = "sik" # mine\ncipher = "aes-256-gcm"'))
    port.name = str(tmp_path / "second")
    settings.use_radio(file, setup.show(port))
    [radio] = file.read().config.radio
    assert (radio.device, radio.cipher, "# mine" in file.read().text) == (port.name, "aes-256-gcm", True)
    assert stored(file.keys_folder(), radio.device, "sik")["baud"] == 57_600
