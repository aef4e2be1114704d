"""The handshake: from hellos to a session."""
