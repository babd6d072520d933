/** A patch's buttons. One component draws them before and after applying, so that they keep the keyboard's focus. */
import * as React from 'react';

import type { Doctor } from '../doctor';
import type { Applied } from '../patcher';
import { describeRerun, Obstacle, planRerun, type Change, type Offer } from '../plan';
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
  const rerun = planRerun(doctor.workspace, [offer]);
  const isOutOfDate = plan instanceof Obstacle;
  const actions = [
    { label: 'Apply', run: () => doctor.apply(offer, { rerun: false }), disabled: isOutOfDate },
    {
      label: 'Apply and re-run',
      run: () => doctor.apply(offer, { rerun: true }),
      disabled: isOutOfDate || rerun instanceof Obstacle,
      primary: true,
    },
  ];
  return isOutOfDate
    ? { actions, state: 'Out of date:', remark: plan.reason }
    : { actions, remark: describeRerun(rerun) };
}

export function afterApplying(doctor: Doctor, applied: Applied): Props {
  const rerun = planRerun(doctor.workspace, applied.offers);
  const actions = [
    { label: 'Undo', run: () => doctor.undo(applied) },
    { label: 'Re-run', run: () => doctor.rerun(applied.offers), disabled: rerun instanceof Obstacle },
  ];
  return { actions, remark: describeRerun(rerun) };
}
