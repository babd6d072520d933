/** A patch's buttons. One component draws them before and after applying, so that they keep the keyboard's focus. */
import * as React from 'react';

import type { Doctor } from '../doctor';
import type { Step } from '../patcher';
import { Obstacle, OutOfDate, type Change, type Offer } from '../plan';
import { Button, type Action } from './button';
import { Prose } from './prose';

interface Props {
  actions: Action[];
  state?: string;
  remark: string;
}

export function Actions({ actions, state, remark }: Props): React.JSX.Element {
  return (
    <div className="jp-Doctor-actions">
      {actions.map((action, index) => (
        <Button key={index} {...action} />
      ))}
      <span className="jp-Doctor-quiet">
        {state && <strong>{state} </strong>}
        <Prose text={remark} />
      </span>
    </div>
  );
}

export function beforeApplying(doctor: Doctor, offer: Offer, plan: Change[] | Obstacle): Props {
  const { report, patch } = offer;
  const rerun = doctor.rerunner.describe([offer]);
  const isBlocked = plan instanceof Obstacle;
  const apply = { label: 'Apply', run: () => doctor.apply(offer, { rerun: false }), disabled: isBlocked };
  const applyAndRerun = {
    label: patch.edits.length > 0 ? 'Apply and re-run' : 'Re-run',
    run: () => doctor.apply(offer, { rerun: true }),
    disabled: isBlocked || rerun instanceof Obstacle,
    primary: true,
  };
  const diagnoseAgain = { label: 'Diagnose again', run: () => doctor.diagnoser.diagnoseAgain(report), primary: true };
  const canDiagnose = plan instanceof OutOfDate && doctor.workspace.cell(report, report.cell);
  const actions = [...(patch.edits.length > 0 ? [apply] : []), canDiagnose ? diagnoseAgain : applyAndRerun];
  if (isBlocked) {
    return { actions, state: 'Out of date:', remark: plan.reason };
  }
  return {
    actions,
    remark: rerun instanceof Obstacle ? rerun.reason : [rerun, ...patch.rebuilds].map(sentence).join(' '),
  };
}

export function afterApplying(doctor: Doctor, step: Step): Props {
  const rerun = doctor.rerunner.describe(step.offers);
  const isGone = step.changes.length > 0 && doctor.patcher.standing(step) === 'gone';
  const actions = [
    { label: 'Undo', run: () => doctor.undo(step) },
    { label: 'Re-run', run: () => doctor.rerun(step), disabled: isGone || rerun instanceof Obstacle },
  ];
  if (isGone) {
    return { actions, remark: 'Undo brings back the values that its re-run replaced.' };
  }
  return { actions, remark: rerun instanceof Obstacle ? rerun.reason : rerun };
}

function sentence(text: string): string {
  return text.replace(/\.?$/, '.');
}
