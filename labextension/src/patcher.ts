/** Applies patches, to all their cells and files or to none, and takes them back. */
import { CellSource } from './cells';
import { editsByOrigin, mergeChanges, Obstacle, planChanges, type Change, type Offer } from './plan';
import { relocateEdits } from './relocate';
import type { Source } from './source';
import { applySplices, invert, Text } from './text';
import type { Workspace } from './workspace';

/** What one click changed. */
export interface Applied {
  offers: Offer[];
  changes: Change[];
}

export interface Skipped {
  offer: Offer;
  reason: string;
}

export class Patcher {
  private readonly history: Applied[] = [];

  constructor(private readonly workspace: Workspace) {}

  get last(): Applied | undefined {
    return this.history.at(-1);
  }

  /** The step that applied the patch, if it is still in effect: one that fits again was taken back with Ctrl+Z. */
  appliedWith(offer: Offer): Applied | undefined {
    // By its edits, since a report is replaced each time that a trial updates it.
    const edits = JSON.stringify(offer.patch.edits);
    const step = this.history.findLast(({ offers }) =>
      offers.some(({ patch }) => JSON.stringify(patch.edits) === edits),
    );
    return step && planChanges(this.workspace, offer) instanceof Obstacle ? step : undefined;
  }

  /** A finding's patches are alternatives, so one that is applied rules out the rest. */
  plan(offer: Offer): Change[] | Obstacle {
    const { report } = offer;
    const siblings = report.findings.find(({ patches }) => patches.includes(offer.patch))?.patches ?? [];
    return siblings.some(patch => this.appliedWith({ report, patch }))
      ? new Obstacle('A patch for this finding is applied.')
      : planChanges(this.workspace, offer);
  }

  /** Applies as one step each patch that fits the sources and the patches before it. Returns the others. */
  async apply(offers: Offer[]): Promise<Skipped[]> {
    const sources = offers.flatMap(({ report, patch }) =>
      editsByOrigin(patch).flatMap(([origin]) => this.workspace.source(report, origin) ?? []),
    );
    await prepare(sources);

    const applied: Applied = { offers: [], changes: [] };
    const skipped: Skipped[] = [];
    for (const offer of offers) {
      const plan = this.plan(offer);
      const merged = plan instanceof Obstacle ? null : mergeChanges([...applied.changes, ...plan]);
      if (merged) {
        applied.offers.push(offer);
        applied.changes = merged;
      } else {
        skipped.push({ offer, reason: plan instanceof Obstacle ? plan.reason : 'It conflicts with an earlier patch.' });
      }
    }
    if (applied.offers.length > 0) {
      await writeAll(applied.changes);
      this.history.push(applied);
    }
    return skipped;
  }

  /** Keeps what the user has written since, and refuses if that touches the patched lines. */
  async undo(applied: Applied): Promise<void> {
    const changes = applied.changes.map(change => ({ ...change, source: this.current(change.source) }));
    await prepare(changes.map(({ source }) => source));
    // A source that is as it was has been taken back with Ctrl+Z.
    await writeAll(changes.filter(({ source, before }) => source.text !== before).map(reversal));
    this.history.splice(this.history.indexOf(applied), 1);
  }

  /** Moving a cell replaces its model. */
  private current(source: Source): Source {
    const current = source instanceof CellSource ? this.workspace.cells.withKey(source.key) : source;
    if (!current) {
      throw new Error('A patched cell is no longer in the notebook.');
    }
    return current;
  }
}

async function prepare(sources: Source[]): Promise<void> {
  await Promise.all([...new Set(sources)].map(source => source.prepare()));
}

function reversal({ source, before, splices }: Change): Change {
  const patched = { lines: new Text(applySplices(before, splices)).lines, whole: true };
  const now = new Text(source.text ?? '');
  const reverse = relocateEdits(patched, now, invert(before, splices));
  if (!reverse) {
    throw new Error(`${source.name} has changed where the patch edited it.`);
  }
  return { source, before: now.value, splices: reverse };
}

async function writeAll(changes: Change[]): Promise<void> {
  // Files go first, because saving is what can fail.
  const ordered = changes.toSorted((a, b) => +(a.source instanceof CellSource) - +(b.source instanceof CellSource));
  const written: Change[] = [];
  try {
    for (const change of ordered) {
      await change.source.write(change.before, change.splices);
      written.push(change);
    }
  } catch (error) {
    for (const { source, before, splices } of written.map(reversal)) {
      await source.write(before, splices);
    }
    throw error;
  }
}
