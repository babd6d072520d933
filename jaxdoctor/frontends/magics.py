"""What `%jaxdoctor` and `%%jaxdoctor` do with their arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from IPython.core.error import UsageError

from jaxdoctor.frontends import header

if TYPE_CHECKING:
    from jaxdoctor.frontends.commands import Commands
    from jaxdoctor.frontends.ipython import Doctor


class DoctorMagics:
    def __init__(self, doctor: Doctor) -> None:
        self._doctor = doctor
        self._commands: Commands | None = None

    def line(self, line: str) -> None:
        """Explain the last error, without running its cell again.

        Usage:
          %jaxdoctor                  explain the last error (--no-trial skips the trial)
          %jaxdoctor on | off         watch every cell, or stop
          %jaxdoctor explain [RULE]   list the rules, or explain one
          %jaxdoctor show [N]         show patch N of the last report whole
          %jaxdoctor try              try the patches of the last report
          %jaxdoctor fix [N | all]    apply patch N, by default the first, or all verified ones
          %jaxdoctor reload           offer the code that reloads the edited modules of the last report
          %jaxdoctor undo             restore the files and values that the last fix replaced
        """
        from jaxdoctor.frontends.commands import Commands

        commands = self._commands = self._commands or Commands(self._doctor)
        # Each with the most arguments that it takes.
        actions: dict[str, tuple[Callable[..., None], int]] = {
            "--no-trial": (lambda: commands.explain_last_error(trial=False), 0),
            "on": (lambda: commands.watch_every_cell(True), 0),
            "off": (lambda: commands.watch_every_cell(False), 0),
            "explain": (commands.explain_rules, 1),
            "show": (commands.show_patch, 1),
            "reload": (commands.offer_reload, 0),
            "try": (commands.try_patches, 0),
            "fix": (commands.fixing.fix, 1),
            "undo": (commands.fixing.undo, 0),
        }
        name, *arguments = line.partition("#")[0].split() or [""]
        if not name:
            commands.explain_last_error(trial=True)
        elif name not in actions:
            raise UsageError(f"%jaxdoctor has no command `{name}`; did you mean `{header.nearest(name, actions)}`?")
        elif len(arguments) > actions[name][1]:
            raise UsageError(f"`%jaxdoctor {name}` does not take `{' '.join(arguments[actions[name][1] :])}`")
        else:
            actions[name][0](*arguments)

    def cell(self, line: str, cell: str) -> None:
        """Run the cell once, watched, and report what went wrong under a JAX trace.

        Usage:
          %%jaxdoctor [--no-trial] [--stop]

          --no-trial   do not try the patches; `%jaxdoctor try` does so later
          --stop       end the cell at its first error-level finding
        """
        # A typed cell gets here only with a bad option. The rest serves `run_cell_magic`.
        header.parse_options(line)
        self._doctor.shell.run_cell(f"%%jaxdoctor {line}\n{cell}")
