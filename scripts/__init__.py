"""The `pushsense` command: one short file for each subcommand."""
