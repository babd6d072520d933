/** The lines that a finding points at, as they were, with carets and labels under them. */
import * as React from 'react';

import type { Doctor } from '../doctor';
import { quoteOf, sameOrigin, type Finding, type Report, type Span } from '../report';
import { unitsBefore } from '../text';
import { Prose } from './prose';

interface Pointer {
  span: Span;
  text: string;
  primary: boolean;
}

const MAX_SPAN_LINES = 6;

export function Excerpts(props: { doctor: Doctor; report: Report; finding: Finding }): React.JSX.Element {
  const { span, label, labels } = props.finding;
  const pointers = [{ span, text: label, primary: true }, ...labels.map(label => ({ ...label, primary: false }))];
  const groups = pointers
    .map(({ span }) => pointers.filter(other => sameOrigin(span, other.span)))
    .filter((group, index) => group[0] === pointers[index]);
  return (
    <>
      {groups.map((pointers, index) => (
        <Excerpt key={index} doctor={props.doctor} report={props.report} pointers={pointers} />
      ))}
    </>
  );
}

function Excerpt({ doctor, report, pointers }: { doctor: Doctor; report: Report; pointers: Pointer[] }) {
  const { span } = pointers[0]!;
  const lines = quoteOf(report, span)?.lines ?? {};
  const numbers = [...new Set(pointers.flatMap(pointer => linesToShow(pointer, lines)))].sort((a, b) => a - b);
  return (
    <div className="jp-Doctor-excerpt">
      <button type="button" className="jp-Doctor-link" onClick={() => void doctor.reveal(report, span)}>
        {doctor.workspace.name(report, span)}, line {span.line}
      </button>
      <Code label="Quoted code">
        {numbers.map((number, index) => (
          <React.Fragment key={number}>
            {index > 0 && number > numbers[index - 1]! + 1 && <Row gutter="⋮" />}
            <Row gutter={number}>{lines[number]}</Row>
            {pointers
              .filter(({ span }) => span.line === number)
              .map((pointer, index) => (
                <Carets key={index} pointer={pointer} line={lines[number]!} />
              ))}
          </React.Fragment>
        ))}
      </Code>
    </div>
  );
}

/** Text that keeps its columns. It takes the focus, and the arrow keys from the notebook, so that they scroll it. */
export function Code({ label, children }: React.PropsWithChildren<{ label: string }>): React.JSX.Element {
  return (
    <div className="jp-Doctor-code" role="group" aria-label={label} tabIndex={0} data-lm-suppress-shortcuts>
      {children}
    </div>
  );
}

function linesToShow({ span, primary }: Pointer, lines: Record<number, string>): number[] {
  const first = primary && lines[span.line - 1]?.trim() ? span.line - 1 : span.line;
  const last = Math.min(span.end_line, span.line + MAX_SPAN_LINES - 1);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index).filter(number => number in lines);
}

function Carets({ pointer: { span, text, primary }, line }: { pointer: Pointer; line: string }) {
  const from = unitsBefore(line, span.column);
  const to = span.end_line === span.line ? unitsBefore(line, span.end_column) : line.length;
  // The line's own text, hidden by the style sheet, lines the carets up under tabs and wide characters.
  return (
    <Row gutter="">
      <span className={`jp-Doctor-pointer ${primary ? 'jp-Doctor-primary' : 'jp-Doctor-secondary'}`}>
        <span aria-hidden>
          <span className="jp-Doctor-indent" data-text={line.slice(0, from)} />
          {(primary ? '^' : '-').repeat([...line.slice(from, to)].length || 1)}
        </span>
        <span className="jp-Doctor-label">
          <Prose text={text} />
        </span>
      </span>
    </Row>
  );
}

function Row({ gutter, children }: React.PropsWithChildren<{ gutter: string | number }>) {
  return (
    <div className="jp-Doctor-row">
      <span className="jp-Doctor-gutter">{gutter}</span>
      <span>{children}</span>
    </div>
  );
}
