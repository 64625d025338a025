"""Turns the harness on."""

pytest_plugins = ["levergate.plugin"]
