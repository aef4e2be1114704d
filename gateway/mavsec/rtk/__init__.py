"""RTK corrections, from a caster or a base receiver to every vehicle. See docs/guide/rtk.md."""
