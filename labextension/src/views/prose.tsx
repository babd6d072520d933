/** A report's sentences, in which backticks mark code. Nothing else in them is markup. */
import * as React from 'react';

const CODE = /`([^`]+)`/;

export function Prose({ text }: { text: string }): React.JSX.Element {
  return <>{text.split(CODE).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

/** The same outside React. */
export function proseNodes(text: string): (Node | string)[] {
  const code = (textContent: string) => Object.assign(document.createElement('code'), { textContent });
  return text.split(CODE).map((part, index) => (index % 2 ? code(part) : part));
}

/** For the places that take only text. */
export function plain(text: string): string {
  return text.replaceAll('`', '');
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
