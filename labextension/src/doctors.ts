import type { JupyterFrontEnd } from '@jupyterlab/application';
import { NotebookActions, type INotebookTracker, type NotebookPanel } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';

import { Doctor } from './doctor';
import type { Files } from './files';
import type { Entry } from './findings';
import { SEVERITIES, type Severity } from './report';

/** A doctor for each open notebook, and what the sidebar shows of the active one. */
export class Doctors {
  readonly added = new Signal<Doctors, Doctor>(this);
  readonly changed = new Signal<Doctors, void>(this);
  readonly shownSeverities = new Set<Severity>(SEVERITIES);
  private readonly doctors = new Map<NotebookPanel, Doctor>();

  constructor(
    private readonly notebooks: INotebookTracker,
    shell: JupyterFrontEnd.IShell,
    files: Files,
  ) {
    notebooks.widgetAdded.connect((_, panel) => {
      const doctor = new Doctor(panel, shell, files);
      this.doctors.set(panel, doctor);
      doctor.changed.connect(() => this.changed.emit());
      panel.disposed.connect(() => {
        this.doctors.delete(panel);
        this.changed.emit();
      });
      this.added.emit(doctor);
      this.changed.emit();
    });
    notebooks.currentChanged.connect(() => this.changed.emit());
    NotebookActions.executed.connect(() => files.readAgain());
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
    for (const entry of this.current?.entries ?? []) {
      if (this.shownSeverities.has(entry.finding.severity)) {
        const key = entry.place?.source.key ?? entry.group;
        groups.set(key, [...(groups.get(key) ?? []), entry]);
      }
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
