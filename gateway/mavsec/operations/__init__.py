"""Each thing that a person can do to a gateway or a fleet, once, with its checks, its "is it armed?" and its messages.

    settings    change them, on trial            node_keys   pair, install, enrol, update
    backups     back up and restore              fleet       open a master key, revoke
    access      the page's password              running     reach the running gateway
    far         run the air end from the ground  manager     the gateway's own part in that, with desk, host, journal
    fetching    copy a log from the air end      paths       add one, such as LTE

The command line, the page and first boot only gather input and show the result. An operation takes plain values and
bytes, never asks or prints, and blocks, so a caller with an event loop runs it in a thread. Bad input raises
MavsecError, and a state that is in the way raises `refusal.Refusal`. Either comes before the first write.

Nothing is imported here, since an ordinary boot needs `access` alone. The package is internal.
"""
