/** A notebook's kernel: runs cells in it, calls jaxdoctor's functions there, and follows its state. */
import type { Cell } from '@jupyterlab/cells';
import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';
import type { KernelMessage } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';

import { MIME_TYPE, type Report } from './report';
import type { Settings } from './settings';

const STATE_MIME_TYPE = 'application/vnd.jaxdoctor.state+json';
const NOT_INSTALLED =
  'This kernel does not have jaxdoctor. Run "%pip install PATH" in a cell, where PATH is a jaxdoctor wheel, clone or git URL.';
const TOO_OLD = "This kernel's jaxdoctor is older than the panel. Upgrade it, and restart the kernel.";

export type Bundle = KernelMessage.IDisplayDataMsg['content']['data'];
type Evaluation = { status: 'ok'; data: Bundle } | { status: 'error'; ename: string; evalue: string };
type OnMessage = (message: KernelMessage.IIOPubMessage) => void;

/** A cell failed, so the kernel dropped the requests that were queued behind it. */
export class Aborted extends Error {}

/** A call into jaxdoctor/frontends/. It is an expression, so that it leaves no name in the user's namespace. */
export function hostCall(module: 'lab' | 'panel', call: string): string {
  return `__import__("importlib").import_module("jaxdoctor.frontends.${module}").${call}`;
}

export class Kernel {
  readonly changed = new Signal<Kernel, void>(this);
  /** Messages may have been missed. */
  readonly connected = new Signal<Kernel, void>(this);
  /** A report or an update of one, whichever client's cell it is for. */
  readonly published = new Signal<Kernel, Bundle>(this);
  /** The state of `%jaxdoctor on`. */
  watchesEveryCell = false;
  /** What this process calls itself in its reports: null if it has made none, undefined until it has answered. */
  private name: string | null | undefined;

  constructor(
    private readonly panel: NotebookPanel,
    private readonly settings: Settings,
  ) {
    const { sessionContext } = panel;
    sessionContext.kernelChanged.connect(() => this.set(undefined, false), panel);
    sessionContext.connectionStatusChanged.connect((_, status) => status === 'connected' && this.catchUp(), panel);
    sessionContext.statusChanged.connect((_, status) => {
      if (['restarting', 'autorestarting', 'starting', 'dead'].includes(status)) {
        this.set(status === 'starting' ? undefined : null, false);
      }
      // Once JupyterLab has dropped the old requests, and before "Restart and Run All" sends its cells.
      if (status === 'restarting' || status === 'starting') {
        setTimeout(() => this.catchUp(status === 'restarting'));
      }
    }, panel);
    sessionContext.iopubMessage.connect((_, message) => this.onMessage(message), panel);
    // A second view of a notebook finds its kernel connected.
    void sessionContext.ready.then(() => this.catchUp());
  }

  hasMade(report: Report): boolean {
    return report.kernel !== null && report.kernel === this.name;
  }

  /** Whether the kernel that made the report is known to be gone, and its values with it. */
  hasOutlived(report: Report): boolean {
    return this.panel.sessionContext.hasNoKernel || (this.name !== undefined && !this.hasMade(report));
  }

  async setWatching(on: boolean): Promise<void> {
    await this.ask(hostCall('lab', `watch_every_cell(${on ? 'True' : 'False'})`));
    this.set(this.name, on);
  }

  /** Resolves to whether the cell ran without an error. */
  async run(cell: Cell, watched: boolean): Promise<boolean> {
    const runCell = () => NotebookActions.runCells(this.panel.content, [cell], this.panel.sessionContext);
    // JupyterLab does not send a blank cell, which would leave the next one watched.
    if (!watched || !cell.model.sharedModel.getSource().trim()) {
      return runCell();
    }
    await this.evaluate(hostCall('lab', '__name__')); // throws, before the cell has run, if the kernel lacks jaxdoctor
    // Sent together, so that no other cell is queued between them.
    const [, succeeded] = await Promise.all([this.evaluate(hostCall('lab', 'watch_next_cell()')), runCell()]);
    return succeeded;
  }

  /** The expression's value as JSON, if it has such a form. Asks again if a failing cell drops the request. */
  async ask<Answer>(expression: string, onMessage?: OnMessage): Promise<Answer | undefined> {
    for (;;) {
      try {
        return (await this.evaluate(expression, onMessage))['application/json'] as Answer | undefined;
      } catch (error) {
        if (!(error instanceof Aborted)) {
          throw error;
        }
      }
    }
  }

  private async evaluate(expression: string, onMessage?: OnMessage): Promise<Bundle> {
    const { sessionContext } = this.panel;
    if (!sessionContext.session?.kernel && !sessionContext.hasNoKernel) {
      await sessionContext.ready;
    }
    const kernel = sessionContext.session?.kernel;
    if (!kernel) {
      throw new Error('This notebook has no kernel. Select one first.');
    }
    const request = { code: '', silent: true, stop_on_error: false, user_expressions: { answer: expression } };
    const future = kernel.requestExecute(request);
    future.onIOPub = message => onMessage?.(message);
    const { content } = await future.done;
    // The protocol says "abort", and ipykernel "aborted".
    if (content.status.startsWith('abort')) {
      throw new Aborted('A cell that was queued before it failed.');
    }
    const answer = content.status === 'ok' ? (content.user_expressions?.answer as Evaluation | undefined) : undefined;
    if (!answer) {
      throw new Error('The kernel gave no answer. jaxdoctor needs an IPython kernel.');
    }
    if (answer.status === 'error') {
      throw new Error(describeFailure(answer.ename, answer.evalue));
    }
    return answer.data;
  }

  /** Asks once per connection; afterwards the kernel announces each change. It imports nothing into the kernel. */
  private catchUp(isRestarted = false): void {
    const question = `${hostCall('lab', 'state()')} if "jaxdoctor" in __import__("sys").modules else None`;
    const ask = async () => {
      const { sessionContext } = this.panel;
      if (this.panel.isDisposed || !sessionContext.session?.kernel) {
        return;
      }
      if (isRestarted && this.settings.watchesNewKernels) {
        this.setWatching(true).catch(() => undefined);
      }
      const state = await this.ask<{ kernel: string; watching: boolean }>(question);
      this.set(state?.kernel ?? null, state?.watching ?? false);
      this.connected.emit();
      if (!state && (await this.settings.ready).watchesNewKernels) {
        await this.setWatching(true);
      }
    };
    // The user asked for none of this, so a kernel without Python or jaxdoctor is no error.
    ask().catch(() => undefined);
  }

  private onMessage({ header, content }: KernelMessage.IMessage): void {
    if (header.msg_type !== 'display_data' && header.msg_type !== 'update_display_data') {
      return;
    }
    const { data } = content as { data: Bundle };
    const state = data[STATE_MIME_TYPE] as { watching: boolean } | undefined;
    const report = data[MIME_TYPE] as Partial<Report> | undefined;
    if (state) {
      this.set(this.name, state.watching);
    }
    if (report) {
      this.published.emit(data);
      this.set(report.kernel ?? undefined, this.watchesEveryCell);
    }
  }

  private set(name: string | null | undefined, watchesEveryCell: boolean): void {
    this.name = name;
    this.watchesEveryCell = watchesEveryCell;
    this.changed.emit();
  }
}

function describeFailure(name: string, message: string): string {
  if (message.includes("No module named 'jaxdoctor'")) {
    return NOT_INSTALLED;
  }
  return /^(No module named|module) 'jaxdoctor\.frontends\./.test(message) ? TOO_OLD : `${name}: ${message}`;
}
