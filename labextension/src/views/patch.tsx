/** A patch with its buttons, the same in the sidebar and in a cell's output. */
import * as React from 'react';

import type { Doctor } from '../doctor';
import type { Applied } from '../patcher';
import { describeRerun, Obstacle, planChanges, planRerun, type Offer } from '../plan';
import type { Finding, Report } from '../report';
import { Button } from './button';
import { Diff } from './diff';
import { Prose } from './prose';

/** A finding's patches, or its advice where it has none. */
export function Remedies(props: { doctor: Doctor; report: Report; finding: Finding }): React.JSX.Element {
  const { doctor, report, finding } = props;
  const numbered = report.findings.flatMap(({ patches }) => patches);
  return (
    <>
      {finding.patches.length === 0 && finding.advice && (
        <p>
          <Prose text={finding.advice} />
        </p>
      )}
      {finding.patches.map((patch, index) => (
        <PatchView key={index} doctor={doctor} offer={{ report, patch }} number={numbered.indexOf(patch) + 1} />
      ))}
    </>
  );
}

function PatchView({ doctor, offer, number }: { doctor: Doctor; offer: Offer; number: number }) {
  const { title, status, evidence, note } = offer.patch;
  const plan = planChanges(doctor.workspace, offer);
  // A patch that fits again has been taken back with Ctrl+Z.
  const applied = plan instanceof Obstacle && doctor.patcher.appliedWith(offer);
  return (
    <div className="jp-Doctor-patch" role="group" aria-label={`patch ${number}: ${title.replaceAll('`', '')}`}>
      <p className="jp-Doctor-title">
        patch {number}: <Prose text={title} />
      </p>
      <p>
        <span className={`jp-Doctor-status jp-mod-${status}`}>{status}</span> <Prose text={evidence} />
      </p>
      {note && (
        <p className="jp-Doctor-quiet">
          <Prose text={note} />
        </p>
      )}
      <Diff workspace={doctor.workspace} offer={offer} plan={plan} />
      {applied ? (
        <AppliedActions doctor={doctor} applied={applied} label="Applied." />
      ) : (
        <ApplyActions doctor={doctor} offer={offer} obstacle={plan instanceof Obstacle ? plan : null} />
      )}
    </div>
  );
}

function ApplyActions({ doctor, offer, obstacle }: { doctor: Doctor; offer: Offer; obstacle: Obstacle | null }) {
  const rerun = planRerun(doctor.workspace, [offer]);
  return (
    <div className="jp-Doctor-actions">
      <Button label="Apply" disabled={obstacle !== null} onClick={() => doctor.apply(offer, { rerun: false })} />
      <Button
        label="Apply and re-run"
        primary
        disabled={obstacle !== null || rerun instanceof Obstacle}
        onClick={() => doctor.apply(offer, { rerun: true })}
      />
      <span className="jp-Doctor-quiet">
        {obstacle && <strong>Out of date. </strong>}
        <Prose text={obstacle?.reason ?? describeRerun(rerun)} />
      </span>
    </div>
  );
}

export function AppliedActions(props: { doctor: Doctor; applied: Applied; label?: string }): React.JSX.Element {
  const { doctor, applied, label } = props;
  const rerun = planRerun(doctor.workspace, applied.offers);
  return (
    <div className="jp-Doctor-actions">
      <Button label="Undo" onClick={() => doctor.undo(applied)} />
      <Button label="Re-run" disabled={rerun instanceof Obstacle} onClick={() => doctor.rerun(applied.offers)} />
      <span className="jp-Doctor-quiet">
        {label && <strong>{label} </strong>}
        <Prose text={describeRerun(rerun)} />
      </span>
    </div>
  );
}
