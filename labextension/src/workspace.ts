import type { NotebookPanel } from '@jupyterlab/notebook';

import { Cells, type CellSource } from './cells';
import type { Files } from './files';
import type { Kernel } from './kernel';
import { relativePath, serverPaths } from './paths';
import { joined, pieceAt } from './pieces';
import { relocate } from './relocate';
import { cellQuote, quotedLines, quoteOf, type Origin, type Report, type Span } from './report';
import type { Revision } from './revision';
import type { Source } from './source';
import type { Extent } from './text';
import { revisionOf } from './tried';

/** Where a span stands now. */
export interface Place {
  source: Source;
  /** Null if its lines have changed. */
  extent: Extent | null;
}

/** What has become of a quoted cell or file. */
interface Found {
  /** Several if the cell has been split. */
  sources: Source[];
  texts: string[];
  revision: Revision | null;
}

/** A notebook's cells and the files around it, looked up by what a report says of them. */
export class Workspace {
  readonly cells: Cells;

  constructor(
    readonly panel: NotebookPanel,
    private readonly files: Files,
    private readonly kernel: Kernel,
  ) {
    this.cells = new Cells(panel.content);
  }

  cell(report: Report, count: number | null): CellSource | undefined {
    const quote = cellQuote(report, count);
    return quote && this.cells.find(quote);
  }

  /** The cell, or the cells that it has been split into. */
  pieces(report: Report, count: number | null): CellSource[] {
    const quote = cellQuote(report, count);
    return quote ? this.cells.pieces(quote) : [];
  }

  source(report: Report, { cell, path }: Origin): Source | undefined {
    if (path === null) {
      return this.cell(report, cell);
    }
    const mayHaveMoved = !this.kernel.hasMade(report);
    return this.files.find(serverPaths(path, report.directory, this.panel.context.path, mayHaveMoved));
  }

  sources(report: Report, origin: Origin): Source[] {
    return origin.path === null ? this.pieces(report, origin.cell) : [this.source(report, origin) ?? []].flat();
  }

  lookUp(report: Report, origin: Origin): Found | undefined {
    const quote = quoteOf(report, origin);
    const sources = this.sources(report, origin);
    const texts = sources.map(({ text }) => text);
    if (quote && sources.length > 0 && texts.every(text => text !== null)) {
      return { sources, texts, revision: revisionOf(quote, joined(texts)) };
    }
  }

  place(report: Report, span: Span): Place | undefined {
    const found = this.lookUp(report, span);
    const extent = found?.revision
      ? found.revision.follow(span)
      : found && relocate(quotedLines(quoteOf(report, span)!), joined(found.texts).split('\n'), span);
    if (!found || !extent) {
      const source = this.source(report, span);
      return source && { source, extent: null };
    }
    const { index, above } = pieceAt(found.texts, extent.line);
    const { line, end_line } = extent;
    return { source: found.sources[index]!, extent: { ...extent, line: line - above, end_line: end_line - above } };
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
