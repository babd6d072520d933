import type { JupyterFrontEnd } from '@jupyterlab/application';
import { NotebookActions, type INotebookTracker, type NotebookPanel } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';

import { Doctor } from './doctor';
import type { Files } from './files';
import type { Entry } from './findings';
import { SEVERITIES, type Severity } from './report';
import type { Settings } from './settings';
import { offerExplanations } from './views/explain';
import { outputRenderer } from './views/output';

/** A doctor for each open notebook, and what the sidebar shows of the active one. */
export class Doctors {
  readonly changed = new Signal<Doctors, void>(this);
  readonly shownSeverities = new Set<Severity>(SEVERITIES);
  private readonly doctors = new Map<NotebookPanel, Doctor>();

  constructor(
    private readonly notebooks: INotebookTracker,
    private readonly shell: JupyterFrontEnd.IShell,
    private readonly files: Files,
    readonly settings: Settings,
  ) {
    notebooks.widgetAdded.connect((_, panel) => this.of(panel));
    notebooks.currentChanged.connect(() => this.changed.emit());
    NotebookActions.executed.connect(() => files.readAgain());
  }

  of(panel: NotebookPanel): Doctor {
    let doctor = this.doctors.get(panel);
    if (!doctor) {
      doctor = new Doctor(panel, this.shell, this.files, this.settings, this.shownSeverities);
      this.doctors.set(panel, doctor);
      doctor.changed.connect(() => this.changed.emit());
      panel.disposed.connect(() => {
        this.doctors.delete(panel);
        this.changed.emit();
      });
      panel.content.rendermime.addFactory(outputRenderer(doctor));
      offerExplanations(doctor);
      this.changed.emit();
    }
    return doctor;
  }

  get all(): Doctor[] {
    return [...this.doctors.values()];
  }

  get current(): Doctor | undefined {
    const panel = this.notebooks.currentWidget;
    return panel ? this.doctors.get(panel) : undefined;
  }

  /** The active notebook's findings that pass the filter, by cell or file. */
  get groups(): Entry[][] {
    const groups = new Map<string, Entry[]>();
    for (const entry of this.current?.shown ?? []) {
      const key = entry.place?.source.key ?? entry.group;
      groups.set(key, [...(groups.get(key) ?? []), entry]);
    }
    return [...groups.values()];
  }

  toggleSeverity(severity: Severity): void {
    if (!this.shownSeverities.delete(severity)) {
      this.shownSeverities.add(severity);
    }
    this.changed.emit();
  }
}
