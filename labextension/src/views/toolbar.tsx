/** The buttons in a notebook's toolbar. A command's button would show the active notebook's state in every toolbar. */
import { ReactWidget, ToolbarButtonComponent, UseSignal } from '@jupyterlab/ui-components';
import * as React from 'react';

import type { Doctor } from '../doctor';
import { pulseIcon, stethoscopeIcon } from '../icons';

export function diagnoseButton(doctor: Doctor): ReactWidget {
  const notebook = doctor.panel.content;
  return toolbarItem(
    <UseSignal signal={notebook.activeCellChanged}>
      {() => (
        <ToolbarButtonComponent
          icon={stethoscopeIcon}
          tooltip="Diagnose cell"
          enabled={notebook.activeCell?.model.type === 'code'}
          onClick={() => void doctor.diagnoseActiveCell()}
        />
      )}
    </UseSignal>,
  );
}

export function watchButton(doctor: Doctor): ReactWidget {
  return toolbarItem(
    <UseSignal signal={doctor.changed}>
      {() => (
        <ToolbarButtonComponent
          icon={pulseIcon}
          tooltip="Watch every cell"
          pressed={doctor.kernel.watchesEveryCell}
          onClick={() => void doctor.toggleWatching()}
        />
      )}
    </UseSignal>,
  );
}

function toolbarItem(element: React.JSX.Element): ReactWidget {
  const widget = ReactWidget.create(element);
  widget.addClass('jp-ToolbarButton');
  return widget;
}
