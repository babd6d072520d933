/** The sidebar: the active notebook's findings, by cell or file. */
import { ReactWidget } from '@jupyterlab/ui-components';
import * as React from 'react';

import { SIDEBAR_ID } from '../commands';
import type { Doctor } from '../doctor';
import type { Doctors } from '../doctors';
import type { Entry } from '../findings';
import { stethoscopeIcon } from '../icons';
import type { Applied } from '../patcher';
import { SEVERITIES } from '../report';
import { Actions, afterApplying } from './actions';
import { Button } from './button';
import { Remedies } from './patch';
import { plural, Prose } from './prose';

const NAME = 'JAX Doctor';

export class Sidebar extends ReactWidget {
  constructor(private readonly doctors: Doctors) {
    super();
    this.id = SIDEBAR_ID;
    this.addClass('jp-Doctor');
    this.addClass('jp-Doctor-sidebar');
    this.node.tabIndex = -1;
    this.node.setAttribute('role', 'region');
    this.node.setAttribute('aria-label', NAME);
    this.title.icon = stethoscopeIcon;
    this.title.caption = NAME;
    doctors.changed.connect(this.refresh, this);
  }

  protected onActivateRequest(): void {
    this.node.focus();
  }

  protected render(): React.JSX.Element {
    const doctor = this.doctors.current;
    const applied = doctor?.patcher.last;
    return (
      <>
        <h2>{NAME}</h2>
        {applied && <LastApplied doctor={doctor} applied={applied} />}
        {doctor?.entries.length ? <Findings doctors={this.doctors} doctor={doctor} /> : <HowToStart doctor={doctor} />}
      </>
    );
  }

  private readonly refresh = (): void => {
    const count = this.doctors.current?.entries.length ?? 0;
    if (this.title.dataset.findings !== String(count)) {
      this.title.dataset = { ...this.title.dataset, findings: String(count) };
      this.title.caption = count > 0 ? `${NAME} (${plural(count, 'finding')})` : NAME;
    }
    this.update();
  };
}

function HowToStart({ doctor }: { doctor: Doctor | undefined }) {
  return (
    <div className="jp-Doctor-block jp-Doctor-quiet">
      <p>{doctor ? 'No findings in this notebook.' : 'Open a notebook to see its findings.'}</p>
      <p>
        <Prose text='Select a cell and press "Diagnose cell", the stethoscope in the notebook’s toolbar. Or run `%load_ext jaxdoctor` and start the cell with `%%jaxdoctor`.' />
      </p>
    </div>
  );
}

function LastApplied({ doctor, applied }: { doctor: Doctor; applied: Applied }) {
  return (
    <div className="jp-Doctor-block" role="status" aria-label="Last applied">
      {applied.offers.map(({ patch }, index) => (
        <p key={index}>
          <strong>Applied:</strong> <Prose text={patch.title} />
        </p>
      ))}
      <Actions {...afterApplying(doctor, applied)} />
    </div>
  );
}

function Findings({ doctors, doctor }: { doctors: Doctors; doctor: Doctor }) {
  const { groups } = doctors;
  return (
    <>
      <div className="jp-Doctor-block jp-Doctor-actions">
        {SEVERITIES.map(severity => (
          <label key={severity}>
            <input
              type="checkbox"
              checked={doctors.shownSeverities.has(severity)}
              onChange={() => doctors.toggleSeverity(severity)}
            />
            {plural(doctor.entries.filter(({ finding }) => finding.severity === severity).length, severity)}
          </label>
        ))}
        <Button
          label="Apply all verified"
          disabled={doctor.verified.length === 0}
          run={() => doctor.applyAllVerified()}
        />
      </div>
      <div className="jp-Doctor-groups">
        {groups.length === 0 && <p className="jp-Doctor-block jp-Doctor-quiet">The filter hides every finding.</p>}
        {groups.map((entries, index) => (
          <section key={index}>
            <h3>{entries[0]!.group}</h3>
            {entries.map((entry, index) => (
              <FindingItem key={index} doctor={doctor} entry={entry} />
            ))}
          </section>
        ))}
      </div>
    </>
  );
}

function FindingItem({ doctor, entry }: { doctor: Doctor; entry: Entry }) {
  const { report, finding, place } = entry;
  return (
    <article className={`jp-Doctor-finding jp-mod-${finding.severity}`} aria-current={doctor.selected === entry}>
      <button type="button" className="jp-Doctor-message" onClick={() => void doctor.select(entry)}>
        <span className="jp-Doctor-primary">{finding.severity}:</span> <Prose text={finding.message} />{' '}
        <span className="jp-Doctor-quiet">
          line {(place?.extent ?? finding.span).line} · {finding.family}/{finding.rule}
        </span>
      </button>
      <Remedies doctor={doctor} report={report} finding={finding} />
    </article>
  );
}
