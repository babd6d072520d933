/** Works out what a patch would do to the cells and files as they are now. Nothing here changes them. */
import { areWhole, distribute } from './pieces';
import { sameOrigin, type Edit, type Finding, type Origin, type Patch, type Report, type Span } from './report';
import type { Source } from './source';
import { applySplices, combine, type Splice } from './text';
import type { Workspace } from './workspace';

/** A patch with its finding, and the report that quotes their sources. */
export interface Offer {
  report: Report;
  finding: Finding;
  patch: Patch;
}

export interface Change {
  source: Source;
  before: string;
  splices: Splice[];
}

/** Why something cannot be done, in words for the user. */
export class Obstacle {
  constructor(readonly reason: string) {}
}

/** The code is no longer what was tried, so a new diagnosis would help. */
export class OutOfDate extends Obstacle {}

export function editsByOrigin({ edits }: Patch): [Origin, Edit[]][] {
  return edits
    .filter((edit, index) => edits.findIndex(other => sameOrigin(edit, other)) === index)
    .map(first => [first, edits.filter(edit => sameOrigin(edit, first))]);
}

/** The places besides its edits that a patch's status rests on. */
export function citedSpans({ finding, patch }: Offer): Span[] {
  return [finding.span, ...finding.labels.map(({ span }) => span), ...patch.again];
}

export function planChanges(workspace: Workspace, offer: Offer): Change[] | Obstacle {
  const { report, patch } = offer;
  const edited = editsByOrigin(patch);
  const isMade = ([origin, edits]: [Origin, Edit[]]) => workspace.lookUp(report, origin)?.revision?.hasAlready(edits);
  if (edited.length > 0 && edited.every(isMade)) {
    return new OutOfDate('The code has these edits already.');
  }
  const changes: Change[] = [];
  for (const [origin, edits] of edited) {
    const planned = planEdits(workspace, report, origin, edits);
    if (planned instanceof Obstacle) {
      return planned;
    }
    changes.push(...planned);
  }
  for (const span of citedSpans(offer)) {
    const found = workspace.lookUp(report, span);
    // A file that Jupyter does not serve cannot be checked.
    if (!found && span.path === null) {
      return missing(workspace, report, span);
    }
    if (found && !found.revision?.isIntact(span)) {
      return new OutOfDate(`${workspace.name(report, span)} has changed in code that the finding rests on.`);
    }
  }
  return mergeChanges(changes) ?? new Obstacle('The edits of this patch overlap.');
}

function planEdits(workspace: Workspace, report: Report, origin: Origin, edits: Edit[]): Change[] | Obstacle {
  const found = workspace.lookUp(report, origin);
  if (!found) {
    return missing(workspace, report, origin);
  }
  const { sources, texts, revision } = found;
  const carried = areWhole(texts) && revision?.carry(edits);
  const splices = carried && distribute(texts, carried);
  if (!splices || !areWhole(texts.map((text, index) => applySplices(text, splices[index]!)))) {
    return new OutOfDate(`${workspace.name(report, origin)} has changed in code that the patch edits.`);
  }
  return sources
    .map((source, index) => ({ source, before: texts[index]!, splices: splices[index]! }))
    .filter(change => change.splices.length > 0);
}

function missing(workspace: Workspace, report: Report, origin: Origin): Obstacle {
  const name = workspace.name(report, origin);
  return origin.path === null
    ? new OutOfDate(`${name} is no longer in the notebook.`)
    : new Obstacle(`${name} is not among the files that Jupyter serves; \`%jaxdoctor fix\` can edit it.`);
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
