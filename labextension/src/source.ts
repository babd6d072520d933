import type { CodeEditor } from '@jupyterlab/codeeditor';

import type { Splice } from './text';

/** A cell or a file, as it is now. */
export interface Source {
  /** The same for every Source of one cell or file. */
  readonly key: string;
  readonly name: string;
  /** The text as last seen; null if it cannot be read. */
  readonly text: string | null;
  /** What its editors show, if any is open. */
  readonly model: CodeEditor.IModel | null;
  readonly isWritable: boolean;
  /** Reads the text afresh. */
  read(): Promise<void>;
  /** Throws, and changes nothing, unless the text is still `before`. */
  write(before: string, splices: Splice[]): Promise<void> | void;
  /** Brings the source into view, and gives its editor if that is in this page. */
  open(): Promise<CodeEditor.IEditor | null>;
}

/** One transaction, so that Ctrl+Z in the editor takes the splices back together. */
export function spliceModel({ sharedModel }: CodeEditor.IModel, splices: Splice[]): void {
  sharedModel.transact(() => {
    for (const { from, to, insert } of splices.toReversed()) {
      sharedModel.updateSource(from, to, insert);
    }
  });
}

export function assertUnchanged(source: Source, before: string): void {
  if (source.text !== before) {
    throw new Error(`${source.name} changed in the meantime.`);
  }
}
