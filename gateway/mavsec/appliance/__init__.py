"""The appliance's own parts: first boot, the card, updates, and the privileged helper. Programs use `system` alone."""
