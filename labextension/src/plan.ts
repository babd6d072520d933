/** Works out what a patch would do to the cells and files as they are now. Nothing here changes them. */
import type { CellSource } from './cells';
import { originalOf, relocateEdits } from './relocate';
import { quoteOf, sameOrigin, type Edit, type Origin, type Patch, type Report } from './report';
import type { Source } from './source';
import { combine, Text, type Splice } from './text';
import type { Workspace } from './workspace';

/** A patch with the report that quotes its sources. */
export interface Offer {
  report: Report;
  patch: Patch;
}

export interface Change {
  source: Source;
  before: string;
  splices: Splice[];
}

/** What must run for a change to take effect. */
export interface Rerun {
  modules: string[];
  cells: { source: CellSource; watched: boolean }[];
}

/** Why something cannot be done, in words for the user. */
export class Obstacle {
  constructor(readonly reason: string) {}
}

export function editsByOrigin({ edits }: Patch): [Origin, Edit[]][] {
  return edits
    .filter((edit, index) => edits.findIndex(other => sameOrigin(edit, other)) === index)
    .map(first => [first, edits.filter(edit => sameOrigin(edit, first))]);
}

export function planChanges(workspace: Workspace, { report, patch }: Offer): Change[] | Obstacle {
  const changes: Change[] = [];
  for (const [origin, edits] of editsByOrigin(patch)) {
    const source = workspace.source(report, origin);
    const quote = quoteOf(report, origin);
    const before = source?.text ?? null;
    if (!source || !quote || before === null) {
      const name = workspace.name(report, origin);
      return new Obstacle(
        origin.path === null
          ? `${name} is no longer in the notebook.`
          : `${name} is not among the files that Jupyter serves; \`%jaxdoctor fix\` can edit it.`,
      );
    }
    const splices = relocateEdits(originalOf(quote), new Text(before), edits);
    if (!splices) {
      return new Obstacle(`${source.name} has changed where the patch edits it.`);
    }
    if (splices.length > 0) {
      changes.push({ source, before, splices });
    }
  }
  if (changes.length === 0) {
    return new Obstacle('The code has these edits already.');
  }
  return mergeChanges(changes) ?? new Obstacle('The edits of this patch overlap.');
}

/** One change per source, with identical edits made once. Null if any edits conflict. */
export function mergeChanges(changes: Change[]): Change[] | null {
  const merged = new Map<string, Change>();
  for (const change of changes) {
    const splices = combine([...(merged.get(change.source.key)?.splices ?? []), ...change.splices]);
    if (!splices) {
      return null;
    }
    merged.set(change.source.key, { ...change, splices });
  }
  return [...merged.values()];
}

export function planRerun(workspace: Workspace, offers: Offer[]): Rerun | Obstacle {
  const steps = offers.flatMap(({ report, patch }) => patch.rerun.map(count => ({ report, count })));
  if (offers.length > 1) {
    // Each patch gives an order for its own cells only. The order in which they all ran suits every patch.
    steps.sort((a, b) => a.count - b.count);
  }
  const cells = new Map<string, Rerun['cells'][number]>();
  for (const { report, count } of steps) {
    const source = workspace.cell(report, count);
    if (!source) {
      return new Obstacle(`In [${count}] must run again, and is no longer in the notebook.`);
    }
    cells.set(source.key, { source, watched: count === report.cell || (cells.get(source.key)?.watched ?? false) });
  }
  const modules = [...new Set(offers.flatMap(({ patch }) => patch.reload))];
  return modules.length + cells.size > 0 ? { modules, cells: [...cells.values()] } : new Obstacle('Nothing to re-run.');
}

export function describeRerun(rerun: Rerun | Obstacle): string {
  if (rerun instanceof Obstacle) {
    return rerun.reason;
  }
  const modules = rerun.modules.map(name => `\`${name}\``).join(', ');
  const cells = rerun.cells.map(({ source }) => source.name).join(', ');
  if (!modules) {
    return `Re-runs ${cells}.`;
  }
  return cells ? `Reloads ${modules}, then re-runs ${cells}.` : `Reloads ${modules}.`;
}
