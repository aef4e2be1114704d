"""A session, which is one peer: its keys, the stream and the datagrams, and the order and age of frames."""
