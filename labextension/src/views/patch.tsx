/** A patch with its buttons, the same in the sidebar and in a cell's output. */
import * as React from 'react';

import type { Doctor } from '../doctor';
import { OutOfDate, type Change, type Obstacle, type Offer } from '../plan';
import type { Finding, Report } from '../report';
import { Actions, afterApplying, beforeApplying } from './actions';
import { Diff } from './diff';
import { plain, Prose } from './prose';

/** A finding's first patch with its alternatives folded, or its advice where it has none. */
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
      {finding.patches.length === 0 && !report.complete && <p className="jp-Doctor-quiet">Looking for a patch…</p>}
      {finding.patches.map((patch, index) => (
        <PatchView
          key={index}
          doctor={doctor}
          offer={{ report, finding, patch }}
          number={numbered.indexOf(patch) + 1}
        />
      ))}
    </>
  );
}

function PatchView({ doctor, offer, number }: { doctor: Doctor; offer: Offer; number: number }) {
  const { title } = offer.patch;
  const plan = doctor.patcher.plan(offer);
  // The status is that of the code that was tried.
  const status = plan instanceof OutOfDate ? 'outdated' : offer.patch.status;
  const step = doctor.patcher.stepOf(offer);
  const [isOpen, setOpen] = React.useState(offer.finding.patches[0] === offer.patch || step !== undefined);
  return (
    <details
      className="jp-Doctor-patch"
      aria-label={`patch ${number}: ${plain(title)}`}
      open={isOpen}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary className="jp-Doctor-title">
        patch {number}: <Prose text={title} /> <span className={`jp-Doctor-status jp-mod-${status}`}>{status}</span>
      </summary>
      {isOpen && <PatchBody doctor={doctor} offer={offer} plan={plan} />}
    </details>
  );
}

function PatchBody({ doctor, offer, plan }: { doctor: Doctor; offer: Offer; plan: Change[] | Obstacle }) {
  const { evidence, note } = offer.patch;
  const step = doctor.patcher.stepOf(offer);
  const isApplied = step && doctor.patcher.standing(step) === 'applied';
  return (
    <>
      {!(plan instanceof OutOfDate) && (
        <p>
          <Prose text={evidence} />
        </p>
      )}
      {note && (
        <p className="jp-Doctor-quiet">
          <Prose text={note} />
        </p>
      )}
      <Diff workspace={doctor.workspace} offer={offer} plan={plan} />
      <Actions
        {...(isApplied ? { ...afterApplying(doctor, step), state: 'Applied.' } : beforeApplying(doctor, offer, plan))}
      />
    </>
  );
}
