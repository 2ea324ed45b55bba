"""Speed and memory, beside whichever peers are installed. Run `python -m bench --help`."""
