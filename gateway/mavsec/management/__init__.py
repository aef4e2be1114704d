"""Running a vehicle's gateway from the ground, over the link. See docs/reference/management.md.

    exchange    requests and replies in one session         air       what a vehicle answers, and to whom
    journal     a change that both ends keep, or neither    ground    what a ground asks
    end         what the two have in common                 status    what a vehicle says of itself
    pipes       the links' sessions                         allowance how fast it may send
    trial       a change that undoes itself, here and on the page
    log_stream  a flight log, coded for the link

Nothing here does I/O or reads a clock. The link is behind `pipes.Pipes`, and the machine behind `end.Host`, which
`operations` implements. The package is internal.
"""
