import type { NotebookPanel } from '@jupyterlab/notebook';

import { Cells, type CellSource } from './cells';
import type { Files } from './files';
import { relativePath, serverPaths } from './paths';
import { originalOf, relocate } from './relocate';
import { cellQuote, quoteOf, type Origin, type Report, type Span } from './report';
import type { Source } from './source';
import { Text, type Extent } from './text';

/** Where a span stands now. */
export interface Place {
  source: Source;
  /** Null if its lines have changed. */
  extent: Extent | null;
}

/** A notebook's cells and the files around it, looked up by what a report says of them. */
export class Workspace {
  readonly cells: Cells;

  constructor(
    readonly panel: NotebookPanel,
    private readonly files: Files,
  ) {
    this.cells = new Cells(panel.content);
  }

  cell(report: Report, count: number): CellSource | undefined {
    const quote = cellQuote(report, count);
    return quote && this.cells.find(quote);
  }

  source(report: Report, { cell, path }: Origin): Source | undefined {
    if (path !== null) {
      return this.files.find(serverPaths(path, report.directory, this.panel.context.path));
    }
    return cell === null ? undefined : this.cell(report, cell);
  }

  place(report: Report, span: Span): Place | undefined {
    const source = this.source(report, span);
    const quote = quoteOf(report, span);
    const text = source?.text ?? null;
    return (
      source && { source, extent: quote && text !== null ? relocate(originalOf(quote), new Text(text), span) : null }
    );
  }

  /** What the user would call it today, failing that what the report calls it. */
  name(report: Report, origin: Origin): string {
    const source = this.source(report, origin);
    if (source || origin.path === null) {
      return source?.name ?? `In [${origin.cell ?? ' '}]`;
    }
    const relative = report.directory === null ? null : relativePath(report.directory, origin.path);
    return relative === null || relative.startsWith('..') ? origin.path : relative;
  }
}
