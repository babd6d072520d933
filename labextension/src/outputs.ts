/** The reports in a notebook's outputs, which is why findings need no kernel and survive a reload. */
import type { IRenderMime } from '@jupyterlab/rendermime';

import type { CellSource } from './cells';
import { hostCall, type Bundle, type Kernel } from './kernel';
import { MIME_TYPE, parseReport, withoutPending, type Report } from './report';

const KEPT_UPDATES = 50;

// An update replaces the output's model, so a model's report never changes.
const parsed = new WeakMap<IRenderMime.IMimeModel, Report | string | null>();

/** JupyterLab stops updating an output once the page is reloaded or its cell is moved, so this does it instead. */
export class Outputs {
  /** By report id: its last update, or why there is none. */
  private readonly updates = new Map<string, Bundle | 'asked' | 'lost'>();
  private readonly abandoned = new WeakMap<Report, Report>();

  constructor(
    private readonly kernel: Kernel,
    private readonly onChange: () => void,
  ) {
    kernel.connected.connect(() => {
      this.updates.clear();
      onChange();
    });
    kernel.published.connect((_, bundle) => {
      const { id } = bundle[MIME_TYPE] as Partial<Report>;
      if (id) {
        this.remember(id, bundle);
      }
    });
  }

  /** The output's report, the reason why it cannot be read, or null for any other output. */
  read(output: IRenderMime.IMimeModel): Report | string | null {
    const report = storedIn(output);
    if (!isUnfinished(report) || !(this.kernel.hasOutlived(report) || this.updates.get(report.id ?? '') === 'lost')) {
      return report;
    }
    if (!this.abandoned.has(report)) {
      this.abandoned.set(report, withoutPending(report));
    }
    return this.abandoned.get(report)!;
  }

  reportsOf(cell: CellSource): Report[] {
    return cell.outputs
      .map(output => this.read(output))
      .filter(report => report !== null && typeof report !== 'string');
  }

  /** Brings the cell's unfinished reports up to date. */
  update(cell: CellSource): void {
    cell.outputs.forEach((output, index) => {
      const report = storedIn(output);
      if (!isUnfinished(report) || report.id === null || !this.kernel.hasMade(report)) {
        return;
      }
      const data = this.updates.get(report.id);
      if (data === undefined) {
        void this.askFor(report.id);
      } else if (
        typeof data !== 'string' &&
        JSON.stringify(data[MIME_TYPE]) !== JSON.stringify(output.data[MIME_TYPE])
      ) {
        cell.model.outputs.set(index, { output_type: 'display_data', data, metadata: {} });
      }
    });
  }

  private async askFor(id: string): Promise<void> {
    this.updates.set(id, 'asked');
    const question = hostCall('panel', `latest(${JSON.stringify(id)})`);
    const answer = await this.kernel.ask<{ bundle: Bundle | null }>(question).catch(() => undefined);
    // An update that came meanwhile may be newer than the answer.
    if (this.updates.get(id) === 'asked') {
      this.remember(id, answer?.bundle ?? 'lost');
    }
  }

  private remember(id: string, update: Bundle | 'lost'): void {
    this.updates.set(id, update);
    if (this.updates.size > KEPT_UPDATES) {
      this.updates.delete(this.updates.keys().next().value!);
    }
    this.onChange();
  }
}

function storedIn(output: IRenderMime.IMimeModel): Report | string | null {
  if (!parsed.has(output)) {
    const data = output.data[MIME_TYPE];
    parsed.set(output, data === undefined ? null : parseReport(data));
  }
  return parsed.get(output) ?? null;
}

function isUnfinished(report: Report | string | null): report is Report & { complete: false } {
  return report !== null && typeof report !== 'string' && !report.complete;
}
