"""The autopilot's own log, recorded as it flies. See docs/guide/logs.md.

    frames -> a stream (`ardupilot`, `px4`): acknowledges, orders, notices gaps      on the gateway's loop
           -> a format (`dataflash`, `ulog`): whole messages, and a file's header    on the writer's thread
           -> `writer`: one file for each flight

A stream runs whether or not the vehicle flies. ArduPilot will not arm without it, and PX4 stops all its logging for
the seconds that a start takes.
"""
