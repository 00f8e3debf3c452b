"""The built-in plugins. Each module registers by entry point, like any other plugin."""
