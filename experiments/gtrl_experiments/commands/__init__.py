"""One module for each subcommand of `gtrl`, with a function `run(arguments)`."""
