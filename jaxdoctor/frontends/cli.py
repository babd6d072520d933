"""The `jaxdoctor` command."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence

from jaxdoctor.frontends import reference
from jaxdoctor.frontends.check import command
from jaxdoctor.render import text

INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports those signals


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    parsed = parser.parse_args(arguments)
    if parsed.command == "check" and parsed.fix and parsed.trial == "no":
        parser.error("--fix applies verified patches, and --no-trial verifies none")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        if parsed.command == "explain":
            return _explain(parsed.rule)
        return command.check(parsed.files, command.CheckOptions(parsed.json, parsed.diff, parsed.fix, parsed.trial))
    except KeyboardInterrupt:
        print("jaxdoctor: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it once more on exit
        return PIPE_CLOSED


def _explain(word: str) -> int:
    try:
        print(text.coloured(reference.sections(word)))
    except reference.UnknownRule as error:
        print(f"jaxdoctor: {error}", file=sys.stderr)
        return command.BAD_INPUT
    return command.CLEAN


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="jaxdoctor", description="Finds the line that caused a JAX tracing fault.")
    commands = parser.add_subparsers(dest="command", required=True)
    check = commands.add_parser(
        "check",
        help="run notebooks and scripts, watched",
        description="Runs each file, watched, in a process of its own. The code really runs, with all its effects.",
        epilog="Exit status: 0 when clean, 1 on an error or warning or when the code fails, 2 on bad input.",
    )
    check.add_argument("files", nargs="+", metavar="FILE", help="a notebook (.ipynb) or a script (.py)")
    output = check.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the reports as JSON")
    output.add_argument("--diff", action="store_true", help="print the patches as unified diffs")
    check.add_argument("--fix", action="store_true", help="apply the verified patches of errors and warnings")
    check.set_defaults(trial="yes")
    trial = check.add_mutually_exclusive_group()
    trial.add_argument("--no-trial", dest="trial", action="store_const", const="no", help="do not try the patches")
    trial.add_argument(
        "--try",
        dest="trial",
        action="store_const",
        const="requested",
        help="try the patches in full, even where this system cannot stop native code from writing files",
    )
    explain = commands.add_parser("explain", help="list the rules, or explain one")
    explain.add_argument("rule", nargs="?", default="", metavar="RULE", help="a rule or a family")
    return parser
