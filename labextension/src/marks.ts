/** Underlines findings in the editors of cells and files, with the message on hover. */
import { StateEffect, StateField, type Extension } from '@codemirror/state';
import { Decoration, EditorView, hoverTooltip, ViewPlugin, type DecorationSet } from '@codemirror/view';
import type { CodeEditor } from '@jupyterlab/codeeditor';

import type { Doctors } from './doctors';
import type { Finding } from './report';
import { Text } from './text';
import { proseNodes } from './views/prose';

const setMarks = StateEffect.define<DecorationSet>();

const marks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (marks, { effects, changes }) => effects.find(effect => effect.is(setMarks))?.value ?? marks.map(changes),
  provide: field => EditorView.decorations.from(field),
});

const messageOnHover = hoverTooltip((view, position) => {
  const dom = Object.assign(document.createElement('div'), {
    className: 'jp-Doctor jp-Doctor-tooltip',
    role: 'tooltip',
  });
  view.state.field(marks).between(position, position, (_from, _to, mark) => {
    const { finding } = mark.spec as { finding: Finding };
    dom.appendChild(document.createElement('p')).append(...proseNodes(finding.message));
  });
  return dom.hasChildNodes() ? { pos: position, create: () => ({ dom }) } : null;
});

export function findingMarks(model: CodeEditor.IModel, doctors: Doctors): Extension {
  const follower = ViewPlugin.define(view => {
    const update = () => {
      const next = decorations(view, model, doctors);
      if (next.size + view.state.field(marks).size > 0) {
        view.dispatch({ effects: setMarks.of(next) });
      }
    };
    doctors.changed.connect(update);
    // A view takes no transaction while it is being built.
    const first = setTimeout(update);
    return {
      destroy() {
        clearTimeout(first);
        doctors.changed.disconnect(update);
      },
    };
  });
  return [marks, messageOnHover, follower];
}

function decorations(view: EditorView, model: CodeEditor.IModel, doctors: Doctors): DecorationSet {
  const ranges = doctors.all
    .flatMap(doctor => doctor.entries)
    .flatMap(({ finding, place }) => {
      const range =
        place?.source.model === model && place.extent && new Text(view.state.sliceDoc()).range(place.extent);
      const mark = Decoration.mark({ class: `jp-Doctor-mark jp-mod-${finding.severity}`, finding });
      return range && range.from < range.to ? mark.range(range.from, range.to) : [];
    });
  return Decoration.set(ranges, true);
}
