/** Applies patches, to all their cells and files or to none, and takes them back. */
import { CellSource } from './cells';
import { joined } from './pieces';
import { citedSpans, mergeChanges, Obstacle, planChanges, type Change, type Offer } from './plan';
import { reverse } from './relocate';
import { Revision } from './revision';
import type { Source } from './source';
import { applySplices, Text } from './text';
import type { Workspace } from './workspace';

/** What one click changed. */
export interface Step {
  offers: Offer[];
  changes: Change[];
  /** The kernel's names for the re-runs that followed, whose old values it keeps. */
  reruns: string[];
  isUndoRefused: boolean;
}

/** What the cells and files hold of a step now: its lines, the code from before it, or neither. */
export type Standing = 'applied' | 'gone' | 'changed';

export interface Skipped {
  offer: Offer;
  reason: string;
}

export class Patcher {
  private history: Step[] = [];

  constructor(private readonly workspace: Workspace) {}

  /** The steps that have left text or values behind, newest first. */
  get steps(): Step[] {
    return this.history.filter(step => step.reruns.length > 0 || this.standing(step) !== 'gone').toReversed();
  }

  /** The step that the Undo command takes back. One that was refused does not stand in the way of earlier ones. */
  get nextToUndo(): Step | undefined {
    const { steps } = this;
    return steps.find(step => !step.isUndoRefused || this.standing(step) !== 'changed') ?? steps[0];
  }

  /** Read from the text, since Ctrl+Z, "Reload from Disk" or another program may have taken the patch out. */
  standing({ changes }: Step): Standing {
    const standings = changes.map(change => standingOf(this.current(change)));
    return (['gone', 'applied'] as const).find(kind => standings.every(standing => standing === kind)) ?? 'changed';
  }

  /** The step that applied the patch, unless it has been taken back. */
  stepOf(offer: Offer): Step | undefined {
    const identity = this.identity(offer);
    const applies = (step: Step) => step.offers.some(other => this.identity(other) === identity);
    return this.history.findLast(step => applies(step) && this.standing(step) !== 'gone');
  }

  /** A finding's patches are alternatives, so one that is applied rules out the rest. */
  plan(offer: Offer): Change[] | Obstacle {
    const steps = offer.finding.patches.flatMap(patch => this.stepOf({ ...offer, patch }) ?? []);
    return steps.some(step => this.standing(step) === 'applied')
      ? new Obstacle('A patch for this finding is applied.')
      : planChanges(this.workspace, offer);
  }

  /** Applies as one step each patch that fits the sources and the patches before it. */
  async apply(offers: Offer[]): Promise<{ step: Step; skipped: Skipped[] }> {
    const named = offers.flatMap(offer =>
      [...offer.patch.edits, ...citedSpans(offer)].flatMap(span => this.workspace.sources(offer.report, span)),
    );
    await read(named);

    const step: Step = { offers: [], changes: [], reruns: [], isUndoRefused: false };
    const skipped: Skipped[] = [];
    for (const offer of offers) {
      const plan = this.plan(offer);
      const merged = plan instanceof Obstacle ? null : mergeChanges([...step.changes, ...plan]);
      if (merged) {
        step.offers.push(offer);
        step.changes = merged;
      } else {
        skipped.push({ offer, reason: plan instanceof Obstacle ? plan.reason : 'It conflicts with an earlier patch.' });
      }
    }
    if (step.offers.length > 0) {
      // A step that was taken back by hand would count as applied again once its edits are made anew.
      const kept = this.history.filter(old => (old.changes.length > 0 ? this.standing(old) !== 'gone' : old.reruns[0]));
      await writeAll(step.changes);
      this.history = [...kept, step];
    }
    return { step, skipped };
  }

  /** Keeps what the user has written since, and refuses if that touches the patched lines. */
  async undo(step: Step): Promise<void> {
    step.isUndoRefused = true;
    const changes = step.changes.map(change => this.current(change));
    await read(changes.map(({ source }) => source));
    await writeAll(changes.filter(change => standingOf(change) !== 'gone').map(reversal));
    this.history = this.history.filter(other => other !== step);
  }

  /** By its edits and their sources: each update replaces a report, and a copied cell has a copy of it. */
  private identity({ report, patch }: Offer): string {
    const sources = patch.edits.map(edit => this.workspace.source(report, edit)?.key);
    return JSON.stringify([patch.edits, patch.again, sources]);
  }

  /** Moving a cell replaces its model. */
  private current(change: Change): Change {
    return { ...change, source: this.workspace.cells.withKey(change.source.key) ?? change.source };
  }
}

async function read(sources: Source[]): Promise<void> {
  await Promise.all([...new Set(sources)].map(source => source.read()));
}

function standingOf({ source, before, splices }: Change): Standing {
  const now = source.text;
  if (now === null) {
    return 'changed';
  }
  if (now === applySplices(before, splices)) {
    return 'applied';
  }
  const original = new Text(before);
  const edits = splices.map(splice => original.edit(splice));
  const revision = new Revision(joined([before]), joined([now]));
  if (!revision.hasAlready(edits) && revision.carry(edits)?.length) {
    return 'gone';
  }
  return reverse(before, splices, now) ? 'applied' : 'changed';
}

function reversal({ source, before, splices }: Change): Change {
  const now = source.text;
  if (now === null) {
    throw new Error(source instanceof CellSource ? 'A patched cell is gone.' : `${source.name} cannot be read.`);
  }
  const reversed = reverse(before, splices, now);
  if (!reversed) {
    throw new Error(`${source.name} has changed where the patch edited it.`);
  }
  return { source, before: now, splices: reversed };
}

async function writeAll(changes: Change[]): Promise<void> {
  const locked = changes.find(({ source }) => !source.isWritable);
  if (locked) {
    throw new Error(`${locked.source.name} is read-only.`);
  }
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
