import { ILayoutRestorer, type JupyterFrontEnd, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { EditorExtensionRegistry, IEditorExtensionRegistry } from '@jupyterlab/codemirror';
import { IEditorTracker } from '@jupyterlab/fileeditor';
import { INotebookTracker } from '@jupyterlab/notebook';

import { addCommands, DIAGNOSE, SIDEBAR_ID, WATCH } from './commands';
import { Doctors } from './doctors';
import { Files } from './files';
import { findingMarks } from './marks';
import { outputRenderer } from './views/output';
import { Sidebar } from './views/sidebar';

function activate(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  editors: IEditorTracker,
  editorExtensions: IEditorExtensionRegistry,
  palette: ICommandPalette | null,
  restorer: ILayoutRestorer | null,
): void {
  const doctors = new Doctors(notebooks, app.shell, new Files(app, editors));
  doctors.added.connect((_, doctor) => doctor.panel.content.rendermime.addFactory(outputRenderer(doctor)));

  editorExtensions.addExtension({
    name: 'jaxdoctor:marks',
    factory: ({ model }) => EditorExtensionRegistry.createImmutableExtension(findingMarks(model, doctors)),
  });

  for (const command of addCommands(app, doctors)) {
    palette?.addItem({ command, category: 'JAX Doctor' });
  }
  const updateButtons = () => [DIAGNOSE, WATCH].forEach(command => app.commands.notifyCommandChanged(command));
  doctors.changed.connect(updateButtons);
  notebooks.activeCellChanged.connect(updateButtons);

  const sidebar = new Sidebar(doctors);
  app.shell.add(sidebar, 'right', { rank: 150 });
  restorer?.add(sidebar, SIDEBAR_ID);
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'jaxdoctor:plugin',
  description: "Lists jaxdoctor's findings and applies their patches.",
  autoStart: true,
  requires: [INotebookTracker, IEditorTracker, IEditorExtensionRegistry],
  optional: [ICommandPalette, ILayoutRestorer],
  activate,
};

export default plugin;
