"""Other tools' case files, converted to ours by `opcheck new`."""
