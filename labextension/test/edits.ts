import assert from 'node:assert/strict';

import { Text, type TextEdit } from '../src/text';

/** Replaces the first `old` that follows `after`. */
export function edit(text: string, old: string, replacement: string, after = ''): TextEdit {
  const from = text.indexOf(old, text.indexOf(after) + after.length);
  assert.ok(text.includes(after) && from >= 0);
  return new Text(text).edit({ from, to: from + old.length, insert: replacement });
}
