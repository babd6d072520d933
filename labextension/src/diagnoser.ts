/** Gets a new report: by running cells watched, or by having the kernel explain the error that a cell has raised. */
import type { CellSource } from './cells';
import { attempt, confirm, notify } from './dialogs';
import { Aborted, hostCall, type Bundle, type Kernel } from './kernel';
import { joined } from './pieces';
import { Outline } from './python';
import { quotedLines, type Report } from './report';
import type { Workspace } from './workspace';

const FAILURE = 'Cannot diagnose the cell';

export class Diagnoser {
  /** The keys of the cells that are under way, so that a second click does not run one twice. */
  private readonly busy = new Set<string>();

  constructor(
    private readonly workspace: Workspace,
    private readonly kernel: Kernel,
  ) {}

  diagnose(source: CellSource): Promise<void> {
    return this.once(source, FAILURE, () => this.runWatched(source));
  }

  /** The kernel diagnoses the code that it has run, so cells that were edited since must run first. */
  async diagnoseAgain(report: Report): Promise<void> {
    const subject = this.workspace.pieces(report, report.cell);
    const edited = this.editedSinceRun(report);
    const names = edited.map(({ name }) => name).join(', ');
    const question = this.kernel.hasOutlived(report)
      ? 'The report is from an earlier kernel. The cells that this one needs must have run in the present kernel.'
      : names &&
        `The kernel still has the old code of ${names}. Running a cell again replaces the values that it makes.`;
    if (
      !subject[0] ||
      (question && !(await confirm('Diagnose again', [question], names ? `Run ${names} and diagnose` : 'Diagnose')))
    ) {
      return;
    }
    await this.once(subject[0], FAILURE, async () => {
      for (const source of [...edited, ...subject]) {
        if (!(await (edited.includes(source) ? this.kernel.run(source.cell, false) : this.runWatched(source)))) {
          return;
        }
      }
    });
  }

  /** Puts the report under the cell's traceback. Runs nothing unless the user agrees. */
  explain(source: CellSource): Promise<void> {
    return this.once(source, 'Cannot explain the error', async () => {
      const { model } = source;
      const count = model.executionCount;
      const answer = await this.kernel.ask<{ explained: boolean }>(
        hostCall('panel', `explain(${count ?? 0})`),
        message => {
          if (message.header.msg_type === 'display_data' && model.executionCount === count) {
            model.outputs.add({
              output_type: 'display_data',
              data: (message.content as { data: Bundle }).data,
              metadata: {},
            });
          }
        },
      );
      const question = 'The kernel no longer holds this error. To explain it, the cell must run again.';
      if (!answer?.explained && (await confirm('Explain with JAX Doctor', [question], 'Diagnose cell'))) {
        await this.runWatched(source);
      }
    });
  }

  /** Resolves to whether the cell ran without an error. */
  private async runWatched(source: CellSource): Promise<boolean> {
    try {
      return await this.kernel.run(source.cell, true);
    } catch (error) {
      if (!(error instanceof Aborted)) {
        throw error;
      }
      if (source.error) {
        return this.runWatched(source);
      }
      // Like any cell that is queued behind a failure, it may need what the failed cell did not make.
      const anyway = { label: 'Diagnose now', callback: () => void this.diagnose(source) };
      notify('warning', `The cell was not diagnosed. ${error.message}`, [anyway]);
      return false;
    }
  }

  private editedSinceRun(report: Report): CellSource[] {
    const quotes = report.sources.filter(({ cell }) => cell !== null && cell !== report.cell);
    return quotes
      .toSorted((a, b) => a.cell! - b.cell!)
      .flatMap(quote => {
        const pieces = this.workspace.pieces(report, quote.cell);
        const now = Outline.of(joined(pieces.map(({ text }) => text ?? '')));
        const hasRunSince = pieces.every(({ model }) => ![null, quote.cell].includes(model.executionCount));
        return hasRunSince || now.code === Outline.of(quotedLines(quote).join('\n')).code ? [] : pieces;
      });
  }

  private async once({ key }: CellSource, failure: string, action: () => Promise<unknown>): Promise<void> {
    if (!this.busy.has(key)) {
      this.busy.add(key);
      await attempt(failure, action);
      this.busy.delete(key);
    }
  }
}
