"""The `lawsmith` command. Libraries are imported inside the commands, to keep --help quick."""
