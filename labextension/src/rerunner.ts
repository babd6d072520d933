/** Makes applied patches take effect in the kernel, which works out what must run and keeps the values it replaces. */
import { confirm, notify } from './dialogs';
import { hostCall, type Kernel } from './kernel';
import type { Step } from './patcher';
import { Obstacle, type Offer } from './plan';
import type { Workspace } from './workspace';

interface Plan {
  id: string;
  summary: string;
  /** The user's work that would be replaced, in sentences. */
  rebuilds: string[];
  /** The ids of the diagnosed cells, which the panel runs itself so that their outputs are new. */
  cells: string[];
}

interface Restored {
  restored: string[];
  reloaded: string[];
  notes: string[];
}

export class Rerunner {
  constructor(
    private readonly workspace: Workspace,
    private readonly kernel: Kernel,
  ) {}

  /** What a re-run would touch, from the reports alone, or why there can be none. */
  describe(offers: Offer[]): string | Obstacle {
    if (offers.some(({ report }) => this.kernel.hasOutlived(report))) {
      return new Obstacle('The report is from an earlier kernel, so run the cells yourself.');
    }
    const names = offers.flatMap(({ report, patch }) =>
      patch.rerun.flatMap(count => this.workspace.pieces(report, count).map(({ name }) => name)),
    );
    const cells = [...new Set(names)].join(', ');
    const modules = inBackticks([...new Set(offers.flatMap(({ patch }) => patch.reload))]);
    // Where the trial could not start, a report names no cells, and the kernel can still work them out.
    const verb = modules ? `Reloads ${modules}, then re-runs` : 'Re-runs';
    return `${verb} what the patch needs${cells && ` of ${cells}`}.`;
  }

  /** Asks first if that would replace values which later cells have changed. Stops at an error. */
  async rerun(step: Step): Promise<void> {
    const cells = this.workspace.cells
      .all()
      .map(({ model, text }) => ({ id: model.id, count: model.executionCount, text }));
    const offers = step.offers.map(offer => this.forKernel(offer));
    const plan = await this.call<Plan | { obstacle: string }>('plan_rerun', { offers, cells });
    if ('obstacle' in plan) {
      throw new Error(plan.obstacle);
    }
    const warning = [...plan.rebuilds, plan.summary, 'Undo brings back the values that are replaced.'];
    if (plan.rebuilds.length > 0 && !(await confirm('Re-running replaces earlier work', warning, 'Re-run'))) {
      return;
    }
    step.reruns.push(plan.id);
    const { error } = await this.call<{ error: string | null }>('run_rerun', { id: plan.id });
    if (error) {
      throw new Error(error);
    }
    for (const id of plan.cells) {
      const source = this.workspace.cells.all().find(({ model }) => model.id === id);
      // Undo may have been pressed meanwhile.
      if (!source || !step.reruns.includes(plan.id) || !(await this.kernel.run(source.cell, true))) {
        return;
      }
    }
  }

  /** Brings back the values that the step's re-runs replaced, once its text is back. */
  async restore(step: Step): Promise<void> {
    const reruns = step.reruns.splice(0).reverse();
    if (step.offers.some(({ report }) => this.kernel.hasOutlived(report))) {
      return;
    }
    for (const id of reruns) {
      const { restored, reloaded, notes } = await this.call<Restored>('restore', { id });
      const done = [
        restored[0] && `Restored ${inBackticks(restored)}.`,
        reloaded[0] && `Reloaded ${inBackticks(reloaded)}.`,
      ];
      if (done.some(Boolean)) {
        notify('success', done.filter(Boolean).join(' '));
      }
      notes.forEach(note => notify('warning', `Undo: ${note}`));
    }
  }

  private forKernel({ report, patch }: Offer) {
    const places = report.sources.flatMap(({ cell }) => {
      const ids = this.workspace.pieces(report, cell).map(({ model }) => model.id);
      return ids.length > 0 ? [[cell, ids] as const] : [];
    });
    return { kernel: report.kernel, cell: report.cell, patch, places: Object.fromEntries(places) as object };
  }

  private async call<Answer>(name: string, argument: object): Promise<Answer> {
    // A JSON string is also a Python string.
    return (await this.kernel.ask<Answer>(hostCall('lab', `${name}(${JSON.stringify(JSON.stringify(argument))})`)))!;
  }
}

function inBackticks(names: string[]): string {
  return names.map(name => `\`${name}\``).join(', ');
}
