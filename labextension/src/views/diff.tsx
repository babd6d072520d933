/** A patch's diff. It is computed here from the edits, so a stored report cannot show one change and make another. */
import { structuredPatch } from 'diff';
import * as React from 'react';

import { editsByOrigin, Obstacle, type Change, type Offer } from '../plan';
import { quotedLines, quoteOf } from '../report';
import { applySplices, Text, withNewlines, type Splice } from '../text';
import type { Workspace } from '../workspace';

interface Shown {
  name: string;
  before: string;
  splices: Splice[];
}

export function Diff(props: { workspace: Workspace; offer: Offer; plan: Change[] | Obstacle }): React.JSX.Element {
  const { workspace, offer, plan } = props;
  const shown =
    plan instanceof Obstacle
      ? againstQuotes(workspace, offer)
      : plan.map(({ source, before, splices }) => ({ name: source.name, before, splices }));
  return (
    <>
      {shown.map(({ name, before, splices }, index) => (
        <SourceDiff key={index} name={name} before={before} after={applySplices(before, splices)} />
      ))}
    </>
  );
}

/** For a patch that cannot be applied now: what it did, or would have done, to the text that the report quotes. */
function againstQuotes(workspace: Workspace, { report, patch }: Offer): Shown[] {
  return editsByOrigin(patch).flatMap(([origin, edits]) => {
    const quote = quoteOf(report, origin);
    if (!quote) {
      return [];
    }
    const before = quotedLines(quote).join('\n') + '\n';
    const splices = new Text(before).splices(edits);
    return splices ? { name: workspace.name(report, origin), before, splices } : [];
  });
}

const SourceDiff = React.memo(function SourceDiff(props: { name: string; before: string; after: string }) {
  const lines = (text: string) => withNewlines(text).replace(/\n?$/, '\n');
  const { hunks } = structuredPatch('', '', lines(props.before), lines(props.after), '', '', { context: 1 });
  return (
    <figure className="jp-Doctor-diff" aria-label={`Changes to ${props.name}`}>
      <figcaption>{props.name}</figcaption>
      {hunks.map((hunk, index) => (
        <div key={index} className="jp-Doctor-hunk">
          {hunk.lines.map((line, index) => {
            const Line = line.startsWith('+') ? 'ins' : line.startsWith('-') ? 'del' : 'div';
            return (
              <Line key={index} data-sign={line[0]}>
                {line.slice(1)}
              </Line>
            );
          })}
        </div>
      ))}
    </figure>
  );
});
