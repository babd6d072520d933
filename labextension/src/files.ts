/** The user's files: through their editor where it has unsaved edits, otherwise through the server's contents API. */
import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { CodeEditor } from '@jupyterlab/codeeditor';
import type { IDocumentWidget } from '@jupyterlab/docregistry';
import type { FileEditor, IEditorTracker } from '@jupyterlab/fileeditor';
import type { Contents } from '@jupyterlab/services';
import { Debouncer } from '@lumino/polling';
import { Signal } from '@lumino/signaling';

import { assertUnchanged, spliceModel, type Source } from './source';
import { joined } from './pieces';
import { applySplices, type Splice } from './text';

export class Files {
  /** Any file that a report names may have changed. */
  readonly changed = new Signal<Files, void>(this);
  private readonly sources = new Map<string, FileSource>();
  private readonly reader = new Debouncer(() => this.sources.forEach(source => void source.read()));

  constructor(
    private readonly app: JupyterFrontEnd,
    private readonly editors: IEditorTracker,
  ) {
    app.serviceManager.contents.fileChanged.connect((_, { oldValue, newValue }) => {
      for (const path of new Set([oldValue?.path, newValue?.path])) {
        void this.sources.get(path ?? '')?.read();
      }
    });
    editors.widgetAdded.connect((_, widget) => {
      const emit = () => this.changed.emit();
      void widget.context.ready.then(emit);
      widget.context.model.contentChanged.connect(emit);
      // "Reload from Disk" announces no change to the file.
      widget.context.fileChanged.connect(() => void this.sources.get(widget.context.path)?.read());
      widget.context.model.stateChanged.connect(emit);
      widget.disposed.connect(emit);
    });
  }

  /** The first of the paths that exists. Until they have been read, the first of them. */
  find(paths: string[]): FileSource | undefined {
    const path = paths.find(path => !this.at(path).isMissing);
    return path === undefined ? undefined : this.at(path);
  }

  /** The server announces only the changes that were made through it. */
  readAgain(): void {
    void this.reader.invoke();
  }

  private at(path: string): FileSource {
    let source = this.sources.get(path);
    if (!source) {
      source = new FileSource(path, this.app, this.editors, () => this.changed.emit());
      this.sources.set(path, source);
      void source.read();
    }
    return source;
  }
}

class FileSource implements Source {
  readonly key: string;
  isMissing = false;
  private stored: Contents.IModel | null = null;

  constructor(
    readonly name: string,
    private readonly app: JupyterFrontEnd,
    private readonly editors: IEditorTracker,
    private readonly onRead: () => void,
  ) {
    this.key = `file:${name}`;
  }

  get model(): CodeEditor.IModel | null {
    return this.editor?.content.model ?? null;
  }

  get text(): string | null {
    // An editor gives all lines one kind of end, so the stored text is the better one unless there are unsaved edits.
    const { editor } = this;
    return editor?.context.model.dirty ? editor.content.model.sharedModel.getSource() : this.storedText;
  }

  get isWritable(): boolean {
    return this.stored?.writable ?? false;
  }

  async read(): Promise<void> {
    const options = { type: 'file', format: 'text', content: true } as const;
    this.stored = await this.app.serviceManager.contents.get(this.name, options).catch(() => null);
    this.isMissing = this.stored === null;
    this.onRead();
  }

  async write(before: string, splices: Splice[]): Promise<void> {
    assertUnchanged(this, before);
    const { editor } = this;
    const content = applySplices(before, splices);
    if (editor?.context.model.dirty) {
      spliceModel(editor.content.model, splices);
      await editor.context.save().catch((error: unknown) => {
        editor.content.model.sharedModel.setSource(before);
        throw error;
      });
    } else {
      await this.app.serviceManager.contents.save(this.name, { type: 'file', format: 'text', content });
      if (editor && !editor.context.model.dirty) {
        await editor.context.revert();
      }
    }
    await this.read();
    // A save that meets a conflict also succeeds if the user answers "Reload from Disk".
    if (this.storedText !== null && joined([this.storedText]) !== joined([content])) {
      throw new Error(`${this.name} was changed on disk, and does not hold the edit.`);
    }
  }

  async open(): Promise<CodeEditor.IEditor | null> {
    const options = { path: this.name, factory: 'Editor' };
    const widget = (await this.app.commands.execute('docmanager:open', options)) as IDocumentWidget<FileEditor> | null;
    // Notebook 7 opens a file in another browser tab.
    if (!widget?.isAttached) {
      return null;
    }
    await widget.revealed;
    return widget.content.editor;
  }

  private get storedText(): string | null {
    return (this.stored?.content as string | undefined) ?? null;
  }

  private get editor(): IDocumentWidget<FileEditor> | undefined {
    return this.editors.find(({ context, isAttached }) => isAttached && context.isReady && context.path === this.name);
  }
}
