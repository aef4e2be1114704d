"""Parameters, files and logs. Each has a lane of its own, and what the peer asks for changes what is worth sending."""

from collections import deque

from mavsec.link.queue import catalogue, kinds
from mavsec.link.queue.lanes import Entry, Lane

_FTP_ENDS = (1, 2)  # TerminateSession, ResetSessions
_FTP_REQUEST_OPCODE, _FTP_BURST = ((8, 9),), b"\x0f"
_VALUE_INDEX, _READ_INDEX, _NO_INDEX = ((6, 8),), ((0, 2),), b"\xff\xff"
_TARGETS = {catalogue.LOG_REQUEST_END: ((0, 1),), catalogue.FTP: ((1, 2),)}
_REMEMBERED = 8


class Transfers:
    def __init__(self) -> None:
        self.parameters, self._files, self._logs, self._rest = self.lanes = Lane(), Lane(), Lane(), Lane()
        self._by_message = {catalogue.PARAM_VALUE: self.parameters, catalogue.FTP: self._files}
        self._by_message[catalogue.LOG_DATA] = self._logs
        self._asked: deque[bytes] = deque(maxlen=_REMEMBERED)  # names, and indexes after a zero

    def lane_for(self, entry: Entry) -> Lane:
        return self._by_message.get(entry.message, self._rest)

    def is_answer(self, entry: Entry) -> bool:
        """Whether this is a PARAM_VALUE that a station waits for, rather than one of a list."""
        if entry.message != catalogue.PARAM_VALUE:
            return False
        index = kinds.fields(entry.frame, _VALUE_INDEX)
        for asked in (kinds.parameter_name(entry.frame, entry.message), b"\0" + index):
            if asked in self._asked:
                self._asked.remove(asked)
                return True
        return index == _NO_INDEX

    def outdated_by(self, answer: Entry) -> list[Entry]:
        """Waiting values that the answer overtakes, and that must not follow it."""
        name = kinds.parameter_name(answer.frame, answer.message)
        same_name = (x for x in self.parameters.entries if name in x.frame and x.sender == answer.sender)
        return [entry for entry in same_name if kinds.parameter_name(entry.frame, entry.message) == name]

    def heard(self, frame: bytes, message: int) -> list[Entry]:
        """Takes a request from the peer, and returns the waiting frames that it cancels."""
        if message in (catalogue.PARAM_SET, catalogue.PARAM_REQUEST_READ):
            index = kinds.fields(frame, _READ_INDEX) if message == catalogue.PARAM_REQUEST_READ else _NO_INDEX
            self._asked.append(kinds.parameter_name(frame, message) if index == _NO_INDEX else b"\0" + index)
            return []
        if message == catalogue.LOG_REQUEST_END:
            waiting = list(self._logs.entries)
        elif message == catalogue.FTP and kinds.ftp_opcode(frame) in _FTP_ENDS:
            station = kinds.header(frame)[0]
            bursts = (x for x in self._files.entries if kinds.fields(x.frame, _FTP_REQUEST_OPCODE) == _FTP_BURST)
            waiting = [entry for entry in bursts if kinds.fields(entry.frame, ((1, 3),)) in (station, b"\0\0")]
        else:
            return []
        system = kinds.fields(frame, _TARGETS[message])[0]
        return [entry for entry in waiting if system in (0, entry.sender[0])]
