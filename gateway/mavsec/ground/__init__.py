"""`mavsec ground`: the ground end on the pilot's own laptop.

    settings    the first configuration, the key, and the radio's entry
    finder      asks USB ports whether they are a radio
    child       keeps a gateway process running
    routine     one step over those three, which gives what there is to show

The gateway is a process of its own, so nothing here, and no stalled terminal, can hold up a frame.
"""
