/** Runs a notebook's cells, and calls jaxdoctor/hosts/lab.py in its kernel. */
import type { Cell } from '@jupyterlab/cells';
import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';

import type { Rerun } from './plan';

// An expression, so that it leaves no name in the user's namespace.
const LAB_MODULE = '__import__("importlib").import_module("jaxdoctor.hosts.lab")';
const NOT_INSTALLED =
  'This kernel does not have jaxdoctor. Run "%pip install PATH" in a cell, where PATH is a jaxdoctor wheel, clone or git URL.';

type Evaluation = { status: 'ok'; data: { 'text/plain': string } } | { status: 'error'; ename: string; evalue: string };

export class Kernel {
  /** The state of `%jaxdoctor on`, as last heard. */
  watchesEveryCell = false;

  constructor(
    private readonly panel: NotebookPanel,
    private readonly onChange: () => void,
  ) {
    panel.sessionContext.kernelChanged.connect(() => this.setWatching(false), panel);
    panel.sessionContext.statusChanged.connect((_, status) => {
      if (status === 'restarting' || status === 'autorestarting' || status === 'dead') {
        this.setWatching(false);
      }
    }, panel);
    NotebookActions.executed.connect((_, { notebook, cell }) => {
      if (notebook === panel.content && /%(jaxdoctor\s+o(n|ff)|(un|re)load_ext\s+jaxdoctor)\b/.test(textOf(cell))) {
        this.askIfWatching().catch(() => this.setWatching(false));
      }
    }, panel);
  }

  async toggleWatching(): Promise<void> {
    const on = !this.watchesEveryCell;
    await this.call(`watch_every_cell(${on ? 'True' : 'False'})`);
    this.setWatching(on);
  }

  /** Resolves to whether the cell ran without an error. */
  async run(cell: Cell, watched: boolean): Promise<boolean> {
    const runCell = () => NotebookActions.runCells(this.panel.content, [cell], this.panel.sessionContext);
    // JupyterLab does not send a blank cell, which would leave the next one watched.
    if (!watched || !textOf(cell).trim()) {
      return runCell();
    }
    await this.askIfWatching(); // throws, before the cell has run, if the kernel lacks jaxdoctor
    // Sent together, so that no other cell is queued between them.
    const [, succeeded] = await Promise.all([this.call('watch_next_cell()'), runCell()]);
    return succeeded;
  }

  /** Stops at the first cell that fails. */
  async rerun({ modules, cells }: Rerun): Promise<void> {
    if (modules.length > 0) {
      await this.call(`reload_modules(${JSON.stringify(modules)})`);
    }
    for (const { source, watched } of cells) {
      if (!(await this.run(source.cell, watched))) {
        return;
      }
    }
  }

  private async askIfWatching(): Promise<void> {
    this.setWatching((await this.call('watches_every_cell()')) === 'True');
  }

  private async call(call: string): Promise<string> {
    const { sessionContext } = this.panel;
    if (!sessionContext.isReady && !sessionContext.hasNoKernel) {
      await sessionContext.ready;
    }
    const kernel = sessionContext.session?.kernel;
    if (!kernel) {
      throw new Error('This notebook has no kernel. Select one first.');
    }
    const request = { code: '', silent: true, user_expressions: { answer: `${LAB_MODULE}.${call}` } };
    const { content } = await kernel.requestExecute(request).done;
    const answer = content.status === 'ok' ? (content.user_expressions?.answer as Evaluation | undefined) : undefined;
    if (!answer) {
      throw new Error('The kernel gave no answer. jaxdoctor needs an IPython kernel.');
    }
    if (answer.status === 'error') {
      const missing = answer.evalue.includes("No module named 'jaxdoctor");
      throw new Error(missing ? NOT_INSTALLED : `${answer.ename}: ${answer.evalue}`);
    }
    return answer.data['text/plain'];
  }

  private setWatching(on: boolean): void {
    this.watchesEveryCell = on;
    this.onChange();
  }
}

function textOf(cell: Cell): string {
  return cell.model.sharedModel.getSource();
}
