"""Brings a TOML text in line with new values, and leaves its comments and all else as they are.

To people a comment belongs to the line below it; to tomlkit it belongs to the table above, and goes when that goes.
So the comments are lifted out, each line gets a numbered mark, and they return to wherever their marks end up.
"""

import difflib
import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT

from mavsec.errors import MavsecError

Tables = Mapping[str, Any]

_IDENTITIES = ("device", "url", "name")
_STRINGS = (r'"""(?:[^\\]|\\.)*?"{3,5}', r"'''.*?'{3,5}", r'"(?!"")(?:[^"\\]|\\.)*"', r"'(?!'')[^']*'")
_CODE = re.compile(f"(?:[^#\"']|{'|'.join(_STRINGS)})*", re.DOTALL)
_STRING_OR_COMMENT = re.compile("|".join((*_STRINGS, r"#[^\r\n]*")), re.DOTALL)
_MARK = re.compile(r" *#@(\d+)$")


@dataclass
class _Remarks:
    above: list[str]
    beside: str = ""


def rewrite(text: str, wanted: Tables) -> str:
    """`text` has LF line ends. The result is read back, since tomlkit misreads a few layouts that TOML allows."""
    marked, remarks = _lift(text)
    with suppress(TOMLKitError, LookupError, ValueError):
        document = tomlkit.parse(marked)
        _merge(document, tomllib.loads(text), wanted, top=True)
        result = _put_back(tomlkit.dumps(document), remarks)
        if _pruned(tomllib.loads(result)) == _pruned(wanted):
            return result
    raise MavsecError("the file's layout does not allow this change from the form; make it in the file's text")


def edit_comments(text: str, edit: Callable[[str], str]) -> str:
    """`text` is valid TOML, and `edit` gets each comment from its # on."""
    return _STRING_OR_COMMENT.sub(lambda found: edit(found[0]) if found[0][0] == "#" else found[0], text)


def without_nulls(value: Any) -> Any:
    """JSON's null means that the key is omitted."""
    if isinstance(value, dict):
        return {key: without_nulls(each) for key, each in value.items() if each is not None}
    return [without_nulls(each) for each in value] if isinstance(value, list) else value


def _pruned(value: Any) -> Any:
    """An empty table means the same as none."""
    if isinstance(value, dict):
        return {key: kept for key, each in value.items() if (kept := _pruned(each)) != {}}
    return list(map(_pruned, value)) if isinstance(value, list) else value


def _lift(text: str) -> tuple[str, list[_Remarks]]:
    """The last of the remarks is what closes the file."""
    lines, remarks, held = [], [_Remarks([])], ""
    for line in text.removesuffix("\n").split("\n") if text else ():
        if held and '"""' not in line and "'''" not in line:
            held += line + "\n"
            continue
        match = _CODE.match(line := held + line)
        code = match[0].rstrip() if match else ""
        if line[len(code) :].strip()[:1] not in ("", "#"):
            held = line + "\n"  # a string goes on in the next line
            continue
        held = ""
        if code:
            lines.append(f"{code} #@{len(remarks) - 1}\n")
            remarks[-1].beside = line[len(code) :]
            remarks.append(_Remarks([]))
        else:
            remarks[-1].above.append(line)
    return "".join(lines) + held, remarks


def _put_back(marked: str, remarks: list[_Remarks]) -> str:
    """The comments of a line that has gone move to the next line that stayed."""
    lines = [(line, _MARK.search(line)) for line in marked.removesuffix("\n").split("\n") if marked]
    stayed = {int(mark[1]) for _, mark in lines if mark}
    for number, gone in enumerate(remarks[:-1]):
        if number not in stayed and (gone.beside.strip() or any(map(str.strip, gone.above))):
            remarks[number + 1].above[:0] = [*gone.above, *filter(None, [gone.beside.strip()])]
    result: list[str] = []
    for line, mark in lines:
        if mark:
            while result and not result[-1]:  # tomlkit's own spacing
                result.pop()
            own = remarks[int(mark[1])]
            result += [*own.above, line[: mark.start()] + own.beside]
            remarks[int(mark[1])] = _Remarks([])
        else:
            result += ["", line] if line.startswith("[") and result and result[-1] else [line]
    return "".join(f"{line}\n" for line in [*result, *remarks[-1].above])


def _merge(table: Any, old: Tables, new: Tables, top: bool = False) -> None:
    for key, value in new.items():
        before = old.get(key)
        if before == value:
            continue
        if isinstance(value, dict) and isinstance(before, dict):
            _merge(table[key], before, value)
        elif before and value and isinstance(table[key], AoT):
            _merge_entries(table[key], before, value)
        else:
            table[key] = value if top else _inline(value)
    for key in old.keys() - new.keys():
        del table[key]


def _merge_entries(entries: AoT, old: list[Tables], new: list[Tables]) -> None:
    """An entry keeps its place, and so its comments, if its device, URL or name is the same."""
    matcher = difflib.SequenceMatcher(None, list(map(_identity, old)), list(map(_identity, new)))
    for _, first, last, start, end in reversed(matcher.get_opcodes()):
        shared = min(last - first, end - start)
        for offset in range(shared):
            _merge(entries[first + offset], old[first + offset], new[start + offset])
        for index in reversed(range(first + shared, last)):
            del entries[index]
        for index, values in enumerate(new[start + shared : end], first + shared):
            entry = tomlkit.table()
            entry.update({key: _inline(value) for key, value in values.items()})
            entries.insert(index, entry)


def _identity(entry: Tables) -> str:
    return next((str(entry[key]) for key in _IDENTITIES if key in entry), "")


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table
