/** Finds the cells that reports quote, in a notebook whose cells may have moved, changed or gone. */
import { isCodeCellModel, type Cell, type ICodeCellModel } from '@jupyterlab/cells';
import type { CodeEditor } from '@jupyterlab/codeeditor';
import type { Notebook } from '@jupyterlab/notebook';

import { quotedLines, type Quote } from './report';
import { assertUnchanged, spliceModel, type Source } from './source';
import { withNewlines, type Splice } from './text';

export class CellSource implements Source {
  readonly key: string;

  constructor(
    private readonly notebook: Notebook,
    readonly cell: Cell,
    readonly model: ICodeCellModel,
  ) {
    this.key = `cell:${model.id}`;
  }

  get index(): number {
    return this.notebook.widgets.indexOf(this.cell);
  }

  get name(): string {
    const count = this.model.executionCount;
    return count === null ? `cell ${this.index + 1}` : `In [${count}]`;
  }

  get text(): string | null {
    return this.model.isDisposed ? null : this.model.sharedModel.getSource();
  }

  prepare(): Promise<void> {
    const locked = this.model.getMetadata('editable') === false;
    return locked ? Promise.reject(new Error(`${this.name} is read-only.`)) : Promise.resolve();
  }

  write(before: string, splices: Splice[]): void {
    assertUnchanged(this, before);
    spliceModel(this.model, splices);
  }

  async open(): Promise<CodeEditor.IEditor | null> {
    this.notebook.deselectAll();
    this.notebook.activeCellIndex = this.index;
    this.cell.inputHidden = false;
    // A cell has no editor until it is drawn: on scrolling, or in some windowing modes only when its turn comes.
    if (this.cell.isPlaceholder()) {
      await this.notebook.scrollToCell(this.cell);
      await this.cell.ready;
    }
    if (this.notebook.activeCell !== this.cell) {
      return null;
    }
    await this.notebook.scrollToCell(this.cell);
    return this.cell.editor;
  }
}

export class Cells {
  /** The id of the cell that each quote was found in: its text and count may change afterwards. */
  private readonly found = new Map<string, string>();

  constructor(private readonly notebook: Notebook) {}

  all(): CellSource[] {
    return this.notebook.widgets.flatMap(cell =>
      cell.model && isCodeCellModel(cell.model) ? [new CellSource(this.notebook, cell, cell.model)] : [],
    );
  }

  withKey(key: string): CellSource | undefined {
    return this.all().find(cell => cell.key === key);
  }

  /**
   * By id, then by text. A cell that ran before jaxdoctor was loaded is quoted without an id, and a notebook older
   * than nbformat 4.5 gets new ids each time it is opened.
   */
  find(quote: Quote): CellSource | undefined {
    const key = JSON.stringify([quote.cell, quote.cell_id, quote.sha256]);
    const id = this.found.get(key) ?? quote.cell_id;
    const cells = this.all();
    const cell = cells.find(cell => cell.model.id === id) ?? byText(quote, cells, this.found.has(key));
    if (cell) {
      this.found.set(key, cell.model.id);
    }
    return cell;
  }
}

function byText(quote: Quote, cells: CellSource[], wasDeleted: boolean): CellSource | undefined {
  const lines = quotedLines(quote);
  const text = lines.join('\n').trimEnd();
  const hasText = (cell: CellSource) => withNewlines(cell.text ?? '').trimEnd() === text;
  // A count alone may be left over from an earlier kernel.
  const hasMostLines = (cell: CellSource) => 2 * lines.filter(line => cell.text?.includes(line)).length > lines.length;

  const counted = cells.filter(cell => cell.model.executionCount === quote.cell);
  const exact = only(counted.filter(hasText));
  return exact || wasDeleted ? exact : (only(counted.filter(hasMostLines)) ?? only(cells.filter(hasText)));
}

function only<Item>(items: Item[]): Item | undefined {
  return items.length === 1 ? items[0] : undefined;
}
