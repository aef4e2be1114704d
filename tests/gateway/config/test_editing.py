import copy
import random
import re
import tomllib

import pytest

from mavsec.config.editing import rewrite
from mavsec.errors import MavsecError

FILE = """\
# 1 the vehicle
[node]
state = 'keys'  # 2 from pair

# 3 on the header
[[radio]]
device = "/dev/tty#0"  # 4 the UART
model = "srf"
# 5 faster than the factory's
baud = 115_200  # 6 set with AT

[radio.outgoing]  # 7 keep it light
block_messages = [
    "ATTITUDE",  # 8 too fast
]

# 9 the laptop
[[endpoint]]
url = "udpout:127.0.0.1:1"

# 10 the tablet
[[endpoint]]
url = "udpout:127.0.0.1:2"  # 11 by cable
incoming = { allow_systems = [255] }

# 12 the page
[web]
enabled = true
"""
STYLES = [
    FILE,
    FILE.rstrip(),
    "",
    '# 1 it\'s\n[node]\nstate = """\nke\\\n  ys""" # 2\n# 3\n',
    'node.state = "keys" # 1\nendpoint = [{url = "a"}, {url = "b"}] # 2\nweb = {enabled = true}\n',
    '[[endpoint]] # 1\nurl = "a"\n[web]\nenabled = true\n# 2\n[[endpoint]]\nurl = "b"\nincoming.block_systems = 3\n',
    '[[radio]]\ndevice = "a"\n[radio.outgoing.max_hz]\nA = 1 # 2\n[tlog] # 1\nwhen = "armed"\n',
]


def edited(edit, text=FILE):
    tables = tomllib.loads(text)
    edit(tables)
    return rewrite(text, tables)


def test_only_the_changed_line_changes():
    assert edited(lambda tables: None) == FILE
    assert edited(lambda tables: tables["radio"][0].update(baud=9600)) == FILE.replace("115_200", "9600")


def test_a_new_key_goes_above_the_next_tables_comment():
    text = edited(lambda tables: tables["endpoint"][0].update(name="x"))
    assert text == FILE.replace(':1"\n', ':1"\nname = "x"\n')


def test_a_new_entry_goes_above_the_next_tables_comment():
    text = edited(lambda tables: tables["endpoint"].append({"url": "c"}))
    assert text == FILE.replace("[255] }\n", '[255] }\n\n[[endpoint]]\nurl = "c"\n')


def test_removing_an_entry_leaves_the_next_one_with_its_comments():
    text = edited(lambda tables: tables["endpoint"].pop(0))
    assert '# 10 the tablet\n[[endpoint]]\nurl = "udpout:127.0.0.1:2"  # 11 by cable\n' in text


def test_a_table_far_from_its_parent_is_edited_rightly_or_not_at_all():
    text = '[[radio]]\ndevice = "a"\n[tlog]\n[radio.outgoing]\nblock_systems = 1\n'
    try:
        result = edited(lambda tables: tables["radio"][0]["outgoing"].update(block_systems=2), text)
    except MavsecError as error:
        assert "make it in the file's text" in str(error)
    else:
        assert tomllib.loads(result)["radio"] == [{"device": "a", "outgoing": {"block_systems": 2}}]


def mutate(rng, tables):
    values = [1, 2.5, True, 'a "#" \\ \u00e9', [1, "X"]]
    key = rng.choice(["radio", "endpoint", "node", "web", "tlog"])
    if key in ("radio", "endpoint"):
        entries = tables.setdefault(key, [])
        if not entries or rng.random() < 0.3:
            entries.insert(rng.randint(0, len(entries)), {"url": str(rng.random())})
        table = entries[index := rng.randrange(len(entries))]
        if rng.random() < 0.2:
            del entries[index]
        elif rng.random() < 0.4:
            table = table.setdefault(rng.choice(["incoming", "outgoing"]), {})
            table = table.setdefault("max_hz", {}) if rng.random() < 0.4 else table
    else:
        table = tables.setdefault(key, {})
    plain = [name for name, value in table.items() if not isinstance(value, dict)]
    if table and rng.random() < 0.3:
        del table[rng.choice(list(table))]
    else:
        table[rng.choice([*plain, "name", "30"])] = rng.choice(values)
    if not tables[key]:
        del tables[key]


def without_empty_tables(value):
    if isinstance(value, list):
        return list(map(without_empty_tables, value))
    if isinstance(value, dict):
        return {key: kept for key, each in value.items() if (kept := without_empty_tables(each)) != {}}
    return value


@pytest.mark.parametrize("original", STYLES, ids=range(len(STYLES)))
def test_any_run_of_edits_gives_the_values_and_keeps_every_comment(original):
    comments = sorted(re.findall(r"# \d.*", original))
    for seed in range(60):
        rng, text = random.Random(seed), original
        for _ in range(3):
            tables = tomllib.loads(text)
            for _ in range(rng.randint(1, 4)):
                mutate(rng, tables)
            text = rewrite(text, copy.deepcopy(tables))
            assert without_empty_tables(tomllib.loads(text)) == without_empty_tables(tables), (seed, text)
            assert sorted(re.findall(r"# \d.*", text)) == comments, (seed, text)
