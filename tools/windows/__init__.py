"""Builds the wheel and the zip for Windows on Linux, and runs them under Wine."""
