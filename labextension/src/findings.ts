/** Reads the findings out of a notebook's outputs, which is why they need no kernel and survive a reload. */
import type { ICodeCellModel } from '@jupyterlab/cells';
import type { IOutputModel, IRenderMime } from '@jupyterlab/rendermime';

import { CellSource } from './cells';
import { MIME_TYPE, parseReport, SEVERITIES, type Finding, type Report } from './report';
import type { Place, Workspace } from './workspace';

export interface Entry {
  /** The same for one fault in every report of it. */
  key: string;
  report: Report;
  finding: Finding;
  /** Missing for a file that Jupyter does not serve. */
  place: Place | undefined;
  /** The name of its cell or file. */
  group: string;
}

// An update replaces the output's model, so a model's report never changes.
const parsed = new WeakMap<IRenderMime.IMimeModel, Report | string | null>();

/** The output's report, the reason why it cannot be read, or null for any other output. */
export function reportIn(output: IRenderMime.IMimeModel): Report | string | null {
  if (!parsed.has(output)) {
    const data = output.data[MIME_TYPE];
    parsed.set(output, data === undefined ? null : parseReport(data));
  }
  return parsed.get(output) ?? null;
}

/** Worst first, then in the order of the notebook, with files last. */
export function collectFindings(workspace: Workspace): Entry[] {
  const entries = new Map<string, Entry>();
  // Oldest first, so that the newest report of a fault is the one that is kept.
  const cells = workspace.cells.all().sort((a, b) => (a.model.executionCount ?? 0) - (b.model.executionCount ?? 0));
  for (const cell of cells) {
    for (const report of outputsOf(cell.model).map(reportIn)) {
      if (report && typeof report !== 'string' && !isSuperseded(workspace, report, cell)) {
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
    return { key, report, finding, place, group: workspace.name(report, span) };
  });
}

/** `%jaxdoctor` reports on another cell's error. That report ends when the other cell's error does. */
function isSuperseded(workspace: Workspace, report: Report, host: CellSource): boolean {
  const subject = report.cell === null ? undefined : workspace.cell(report, report.cell);
  return (
    subject !== undefined &&
    subject.key !== host.key &&
    subject.model.executionCount !== report.cell &&
    !outputsOf(subject.model).some(output => output.type === 'error')
  );
}

function outputsOf({ outputs }: ICodeCellModel): IOutputModel[] {
  return Array.from({ length: outputs.length }, (_, index) => outputs.get(index));
}
