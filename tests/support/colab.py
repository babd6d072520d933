"""Makes a kernel behave as Colab's does, in each way that was seen to matter on the Kernel and Shell of colabtools."""

import sys
from types import ModuleType


class Wrapper(Exception):
    """Shown, and left in `sys.last_value`, in place of an ImportError. It is never raised."""

    def _render_traceback_(self):
        return [str(self), "install the package"]


def enter(shell):
    def clear(wait=False, output_tags=()):
        publisher, content = shell.display_pub, {"wait": wait, "output_tags": output_tags}
        shell.kernel.session.send(publisher.pub_socket, "clear_output", content, parent=publisher.parent_header)

    def show_import_error(shell, kind, error, traceback, tb_offset=None):
        shell.showtraceback((kind, Wrapper(str(error)), traceback))

    def record(info):
        cell_id = shell.parent_header["metadata"].get("colab", {}).get("cell_id")
        shell.history_manager._input_hist_cells.append({"code": info.raw_cell, "cell_id": cell_id})

    def leave():
        del sys.modules["google.colab"], shell.history_manager._input_hist_cells
        shell.set_custom_exc((), None)
        shell.events.unregister("pre_run_cell", record)

    colab = sys.modules["google.colab"] = ModuleType("google.colab")
    colab.output, colab.leave = ModuleType("google.colab.output"), leave
    colab.output.clear = clear
    shell.set_custom_exc((ImportError,), show_import_error)
    shell.history_manager._input_hist_cells = []
    shell.events.register("pre_run_cell", record)
