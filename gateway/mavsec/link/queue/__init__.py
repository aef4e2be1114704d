"""The queue: what each frame means, and which one crosses next."""
