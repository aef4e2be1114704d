"""Every reader of settings refuses what is past the limits, before the work that would take minutes."""

import random
import tomllib
from pathlib import Path

import pytest

from mavsec import toml
from mavsec.appliance.settings import Settings
from mavsec.appliance.setup_file import SetupFile
from mavsec.config import Config, ConfigError, parse_config, validate_config, values
from mavsec.errors import MavsecError
from mavsec.operations import store
from mavsec.operations.config_file import ConfigFile

PAST = {
    "key": ("a." * 50_000 + "a = 1", "nested too deeply"),
    "quoted key": ("\"a\" . 'b' . " * 5000 + "a = 1", "nested too deeply"),
    "table": ("[" + "a." * 5000 + "a]", "nested too deeply"),
    "tables": ("[[" + "a." * 5000 + "a]]", "nested too deeply"),
    "key in braces": ("node = {" + "a." * 5000 + "a = 1}", "nested too deeply"),
    "after strings": ('x = {a = \'\'\'#\'\'\'\', b = """\\""""", ' + "a." * 5000 + "a = 1}", "nested too deeply"),
    "number": ("node = 0x" + "f" * 20_000, "more than 1000 characters"),
}


@pytest.mark.parametrize("case", PAST)
def test_text_past_a_limit_never_reaches_the_parser(case, tmp_path, monkeypatch):
    text, cause = PAST[case]
    path = tmp_path / "mavsec.toml"
    path.write_text(content := f"# mine\n{text}\n")
    file = ConfigFile(path)
    monkeypatch.setattr(tomllib, "loads", lambda text: pytest.fail("it was parsed"))
    for read in (lambda: parse_config(content, path), lambda: SetupFile.parse(content.encode())):
        with pytest.raises(ConfigError, match=f":2: .*{cause}"):
            read()
    assert cause in str(file.read().error)


@pytest.mark.parametrize("depth", [9, 400, 20_000])
@pytest.mark.parametrize(("opening", "closing"), [("{a = ", "}"), ("[", "]")])
def test_brackets_have_a_limit(opening, closing, depth):
    with pytest.raises(ConfigError, match="nested too deeply"):
        parse_config(f"node = {opening * depth}1{closing * depth}", Path("x"))


def test_dots_and_brackets_in_text_and_comments_do_not_count():
    rng = random.Random(1)
    for _ in range(2000):
        noise = "".join(rng.choices([".", "." * 9, "[" * 9, "{", "#", "=", '"', "'", "\\\\", '\\"', "\n"], k=5))
        quote = rng.choice(['"', "'", '"""', "'''"])
        text = f"a = {quote}{noise}{quote} # {'.[' * 9}'\nb = [{'1.5, ' * 9}]\n"
        try:
            wanted = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            continue
        assert toml.loads(text) == wanted
        with pytest.raises(toml.LimitError):
            toml.loads(text + "c." * 16 + "c = 1")
    assert toml.loads("c." * (toml.MAX_DEPTH - 1) + "c = 1")


def test_a_form_has_the_same_limit(tmp_path):
    tables = {}
    for _ in range(5000):
        tables = {"node": tables}
    for read in (lambda: validate_config(tables, Path("x")), lambda: ConfigFile(tmp_path / "x").text_for(tables)):
        with pytest.raises(ConfigError, match="nested too deeply"):
            read()


def test_only_the_mistakes_that_are_shown_cost_a_search(monkeypatch):
    searches = []
    monkeypatch.setattr(values, "nearest", lambda *given: searches.append(given))
    text = '[[endpoint]]\nurl = "udpin:127.0.0.1:1"\nincoming.block_messages = [' + '"ATTITUDX",' * 1000 + "]"
    with pytest.raises(ConfigError) as error:
        parse_config(text, Path("x"))
    assert len(searches) == len(error.value.problems) == 20


@pytest.mark.parametrize("read", [store.read, Settings.load])
def test_nested_json_is_damage(read, tmp_path):
    (tmp_path / "x").write_text("[" * 100_000)
    with pytest.raises(MavsecError, match="damaged"):
        read(tmp_path / "x")


@pytest.mark.parametrize("tables", [{"endpoint": [{}] * 1_300_000}, {"web": {"hosts": [[1] * 200] * 200}}])
def test_values_are_counted_before_any_is_validated(tables, tmp_path, monkeypatch):
    file = ConfigFile(tmp_path / "x")
    monkeypatch.setattr(Config, "model_validate", lambda *_, **__: pytest.fail("it was validated"))
    for read in (lambda: validate_config(tables, Path("x")), lambda: file.text_for(tables)):
        with pytest.raises(ConfigError, match="more than 20,000 values"):
            read()


@pytest.mark.parametrize(
    ("typed", "name"),
    [("Roof\xa0mast", "Roof mast"), ("\U0001f469\u200d\u2708\ufe0f",) * 2, ("a\x1b", None), ("a\u202e", None)],
)
def test_a_name_may_hold_what_people_type_and_no_control_code(typed, name):
    tables = {"endpoint": [{"url": "udpin:127.0.0.1:1", "name": typed}], "tlog": {"folder": typed}}
    if name:
        assert validate_config(tables, Path("x")).endpoint[0].name == name
    else:
        with pytest.raises(ConfigError, match="control characters"):
            validate_config(tables, Path("x"))
