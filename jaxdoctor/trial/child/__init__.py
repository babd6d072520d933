"""Runs in the confined child process: replays the user's code and judges the patches."""
