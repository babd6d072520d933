/** A patch with its buttons, the same in the sidebar and in a cell's output. */
import * as React from 'react';

import type { Doctor } from '../doctor';
import type { Offer } from '../plan';
import type { Finding, Report } from '../report';
import { Actions, afterApplying, beforeApplying } from './actions';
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
          <strong>help:</strong> <Prose text={finding.advice} />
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
  const plan = doctor.patcher.plan(offer);
  const applied = doctor.patcher.appliedWith(offer);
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
      <Actions
        {...(applied ? { ...afterApplying(doctor, applied), state: 'Applied.' } : beforeApplying(doctor, offer, plan))}
      />
    </div>
  );
}
