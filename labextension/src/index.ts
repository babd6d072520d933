import { ILayoutRestorer, type JupyterFrontEnd, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, IToolbarWidgetRegistry } from '@jupyterlab/apputils';
import { EditorExtensionRegistry, IEditorExtensionRegistry } from '@jupyterlab/codemirror';
import { IEditorTracker } from '@jupyterlab/fileeditor';
import { INotebookTracker, type NotebookPanel } from '@jupyterlab/notebook';
import { ISettingRegistry } from '@jupyterlab/settingregistry';

import { addCommands, DIAGNOSE, SIDEBAR_ID, WATCH } from './commands';
import { Doctors } from './doctors';
import { Files } from './files';
import { findingMarks } from './marks';
import { PLUGIN_ID, Settings } from './settings';
import { Sidebar } from './views/sidebar';
import { diagnoseButton, watchButton } from './views/toolbar';

function activate(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  editors: IEditorTracker,
  editorExtensions: IEditorExtensionRegistry,
  palette: ICommandPalette | null,
  restorer: ILayoutRestorer | null,
  toolbars: IToolbarWidgetRegistry | null,
  settings: ISettingRegistry | null,
): void {
  const doctors = new Doctors(notebooks, app.shell, new Files(app, editors), new Settings(settings));
  toolbars?.addFactory<NotebookPanel>('Notebook', 'jaxdoctor-diagnose', panel => diagnoseButton(doctors.of(panel)));
  toolbars?.addFactory<NotebookPanel>('Notebook', 'jaxdoctor-watch', panel => watchButton(doctors.of(panel)));

  editorExtensions.addExtension({
    name: 'jaxdoctor:marks',
    factory: ({ model }) => EditorExtensionRegistry.createImmutableExtension(findingMarks(model, doctors)),
  });

  for (const command of addCommands(app, doctors)) {
    palette?.addItem({ command, category: 'JAX Doctor' });
  }
  // For the buttons that users have made of these commands.
  const updateButtons = () => [DIAGNOSE, WATCH].forEach(command => app.commands.notifyCommandChanged(command));
  doctors.changed.connect(updateButtons);
  notebooks.activeCellChanged.connect(updateButtons);

  const sidebar = new Sidebar(doctors);
  app.shell.add(sidebar, 'right', { rank: 150 });
  restorer?.add(sidebar, SIDEBAR_ID);
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: PLUGIN_ID,
  description: "Lists jaxdoctor's findings and applies their patches.",
  autoStart: true,
  requires: [INotebookTracker, IEditorTracker, IEditorExtensionRegistry],
  optional: [ICommandPalette, ILayoutRestorer, IToolbarWidgetRegistry, ISettingRegistry],
  activate,
};

export default plugin;
