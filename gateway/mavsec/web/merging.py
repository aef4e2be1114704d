"""Puts someone's edits of the settings on top of what another saved meanwhile, value by value."""

import difflib
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Tables = Mapping[str, Any]
Origins = Mapping[str, Sequence[int | None]]
"""For a table that is repeated: where each of its entries stood before the edits, or None for a new one."""

_ADDRESSES = {"radio": "device", "endpoint": "url"}
"""The tables that may be repeated, with the key that tells their entries apart."""


def merge(base: Tables, mine: Tables, theirs: Tables, origins: Origins | None = None) -> dict[str, Any]:
    """`theirs`, with each value that differs between `base` and `mine` as `mine` has it."""
    merged = dict(theirs)
    for key in dict.fromkeys([*mine, *base]):
        old, new, other = base.get(key), mine.get(key), theirs.get(key)
        if new == old:
            continue
        if _is_entries(key, old, new):
            entries = old or [], new or [], other or []
            merged[key] = _merge_entries(_ADDRESSES[key], *entries, (origins or {}).get(key, ())) or None
        elif _is_table(old, new, other):
            merged[key] = merge(old or {}, new or {}, other or {})
        else:
            merged[key] = new
    return {key: value for key, value in merged.items() if value is not None}


def differences(old: Tables, new: Tables, place: str = "") -> Iterator[str]:
    for key in dict.fromkeys([*new, *old]):
        before, after = old.get(key), new.get(key)
        if before == after:
            continue
        if _is_entries(key, before, after):
            yield from _entry_differences(key, before or [], after or [])
        elif _is_table(before, after):
            yield from differences(before or {}, after or {}, f"{place}{key}.")
        else:
            yield f"{place}{key} from {_show(before)} to {_show(after)}"


def _merge_entries(
    address: str, base: list[Tables], mine: list[Tables], theirs: list[Tables], origins: Sequence[int | None]
) -> list[Tables]:
    """An entry that they removed comes back only if I changed it."""
    in_mine, in_theirs = _counterparts(address, base, mine), _counterparts(address, base, theirs)
    if len(origins) == len(mine):
        in_mine = {index: now for now, index in enumerate(origins) if index is not None and index < len(base)}
    merged, added = dict(enumerate(theirs)), [each for at, each in enumerate(mine) if at not in in_mine.values()]
    for index, old in enumerate(base):
        if index not in in_mine:
            merged.pop(in_theirs.get(index, -1), None)
        elif index in in_theirs:
            merged[in_theirs[index]] = merge(old, mine[in_mine[index]], theirs[in_theirs[index]])
        elif mine[in_mine[index]] != old:
            added.append(mine[in_mine[index]])
    entries = list(merged.values())
    for entry in added:
        if same := [at for at, each in enumerate(entries) if each.get(address) == entry.get(address)]:
            entries[same[0]] = merge({}, entry, entries[same[0]])
        else:
            entries.append(entry)
    return entries


def _counterparts(address: str, old: list[Tables], new: list[Tables]) -> dict[int, int]:
    """Where each old entry is now: at the same address, or else the likeliest of those in its place."""
    before, after = ([str(each.get(address)) for each in entries] for entries in (old, new))
    found = {index: after.index(each) for index, each in enumerate(before) if each in after}
    for _, first, last, start, end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        gone = [index for index in range(first, last) if index not in found]
        come = [now for now in range(start, end) if after[now] not in before]

        def likeness(pair: tuple[int, int], fewer: bool = len(come) < len(gone)) -> tuple[float, ...]:
            """New entries are added at the end, so the order decides, unless some were removed."""
            index, now = pair
            same = sum(value == new[now].get(key) for key, value in old[index].items())
            return same, fewer * difflib.SequenceMatcher(None, before[index], after[now]).ratio(), -index, -now

        for index, now in sorted(itertools.product(gone, come), key=likeness, reverse=True):
            if index not in found and now not in found.values():
                found[index] = now
    return found


def _entry_differences(table: str, old: list[Tables], new: list[Tables]) -> Iterator[str]:
    address = _ADDRESSES[table]
    now = _counterparts(address, old, new)
    for index, entry in enumerate(old):
        if index in now:
            yield from differences(entry, new[now[index]], f"{table} {entry.get(address)}: ")
        else:
            yield f"{table} {entry.get(address)}: removed"
    for index, entry in enumerate(new):
        if index not in now.values():
            values = "".join(f", {key} = {_show(value)}" for key, value in entry.items() if key != address)
            yield f"{table} {entry.get(address)}: added{values}"


def _is_entries(key: str, *values: Any) -> bool:
    return key in _ADDRESSES and all(isinstance(value, list | None) for value in values)


def _is_table(*values: Any) -> bool:
    return all(isinstance(value, dict | None) for value in values)


def _show(value: Any) -> str:
    return "its default" if value is None else json.dumps(value, ensure_ascii=False, default=str)
