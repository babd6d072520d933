/** One list of the findings in all of a notebook's reports. */
import { CellSource } from './cells';
import type { Outputs } from './outputs';
import { SEVERITIES, type Finding, type Report } from './report';
import type { Place, Workspace } from './workspace';

export interface Entry {
  /** The same for one fault in every report of it. */
  key: string;
  /** The same while its line moves or changes. */
  id: string;
  report: Report;
  finding: Finding;
  /** Missing for a file that Jupyter does not serve. */
  place: Place | undefined;
  /** The name of its cell or file. */
  group: string;
}

/** Worst first, then in the order of the notebook, with files last. */
export function collectFindings(workspace: Workspace, outputs: Outputs): Entry[] {
  const entries = new Map<string, Entry>();
  // Oldest first, so that the newest report of a fault is the one that is kept.
  const cells = workspace.cells.all().sort((a, b) => (a.model.executionCount ?? 0) - (b.model.executionCount ?? 0));
  for (const cell of cells) {
    for (const report of outputs.reportsOf(cell)) {
      workspace.cells.noteHost(report, cell);
      if (!isSuperseded(workspace, report, cell)) {
        entriesOf(workspace, report).forEach(entry => entries.set(entry.key, entry));
      }
    }
  }
  const rank = ({ finding }: Entry) => SEVERITIES.indexOf(finding.severity);
  const position = ({ place }: Entry) => (place?.source instanceof CellSource ? place.source.index : Infinity);
  return [...entries.values()].sort((a, b) => rank(a) - rank(b) || position(a) - position(b) || 0);
}

function entriesOf(workspace: Workspace, report: Report): Entry[] {
  return report.findings.flatMap(finding => {
    const { span, family, rule, message } = finding;
    const place = workspace.place(report, span);
    if (!place && span.path === null) {
      return [];
    }
    const { line, column } = place?.extent ?? span;
    const key = JSON.stringify([place?.source.key ?? span.path, line, column, family, rule, message]);
    const id = JSON.stringify([place?.source.key, span, family, rule, message]);
    return { key, id, report, finding, place, group: place?.source.name ?? workspace.name(report, span) };
  });
}

/** `%jaxdoctor` reports on another cell's error. That report ends when the other cell's error does. */
function isSuperseded(workspace: Workspace, report: Report, host: CellSource): boolean {
  const subject = workspace.cell(report, report.cell);
  return (
    subject !== undefined && subject.key !== host.key && subject.model.executionCount !== report.cell && !subject.error
  );
}
