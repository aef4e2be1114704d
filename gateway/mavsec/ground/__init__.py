"""`mavsec ground`: the ground end on the pilot's own laptop.

    settings    the first configuration, the key, and the radio's entry
    finder      asks USB ports whether they are a radio
    child       keeps a process running
    page        runs the page, and gives the link to it
    routine     one step over those, which gives what there is to show

The gateway is a process of its own, so nothing here, and no stalled terminal, can hold up a frame.
"""
