"""The ways in besides Python calls: the magic and the command line."""
