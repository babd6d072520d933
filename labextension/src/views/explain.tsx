/** "Explain with JAX Doctor", under the traceback of a cell that raised from JAX code and has no report. */
import type { Cell } from '@jupyterlab/cells';
import { ReactWidget } from '@jupyterlab/ui-components';
import type { PanelLayout, Widget } from '@lumino/widgets';
import * as React from 'react';

import type { CellSource } from '../cells';
import type { Doctor } from '../doctor';
import { Button } from './button';

/** A frame's path, or the link in one of JAX's messages. */
const FROM_JAX = /[\\/](jax|jaxlib|flax|keras|optax|equinox|haiku|numpyro)[\\/]\S*\.py|docs\.jax\.dev/;

export function offerExplanations(doctor: Doctor): void {
  const offers = new WeakMap<Cell, Widget>();
  doctor.changed.connect(() => {
    for (const source of doctor.workspace.cells.all()) {
      const { cell } = source;
      if (!needsExplaining(doctor, source)) {
        offers.get(cell)?.dispose();
        offers.delete(cell);
      } else if (!offers.has(cell)) {
        const run = () => doctor.diagnoser.explain(source);
        const offer = ReactWidget.create(<Button label="Explain with JAX Doctor" run={run} />);
        offer.addClass('jp-Doctor');
        offer.addClass('jp-Doctor-explain');
        offers.set(cell, offer);
        // A cell that is out of view has no output area yet.
        void cell.ready.then(() => offer.isDisposed || (cell.layout as PanelLayout | null)?.addWidget(offer));
      }
    }
  });
}

function needsExplaining({ outputs, entries, workspace }: Doctor, source: CellSource): boolean {
  const { error } = source;
  return (
    error !== undefined &&
    FROM_JAX.test(error.data['application/vnd.jupyter.stderr'] as string) &&
    outputs.reportsOf(source).length === 0 &&
    !entries.some(
      ({ report }) =>
        report.cell === source.model.executionCount && workspace.cell(report, report.cell)?.key === source.key,
    )
  );
}
