"""The web page: a process of its own, which reaches the gateway only through its files and its control socket.

Programs may use `mavsec.web.access` and the HTTP API in docs/reference/web-api.md. The other modules are internal.
"""
