import assert from 'node:assert/strict';
import { test } from 'node:test';

import { areWhole, distribute, joined, piecesAround } from '../src/pieces';
import { edit } from './edits';

const PIECES = ['@jit\ndef f(x):\n    return x', 'step = vmap(f)', 'out = step(1)\nprint(out)'];
const CELL = PIECES.join('\n\n');

test('the pieces of a split cell are found from any of them, across an empty cell', () => {
  const cells = ['import jax', PIECES[0]!, '', PIECES[1]!, PIECES[2]!, 'print(out)'];
  for (const index of [1, 3, 4]) {
    assert.deepEqual(piecesAround(CELL, cells, index), [1, 3, 4]);
  }
});

test('a neighbour that only shares a deleted line is no piece', () => {
  assert.deepEqual(piecesAround(CELL, ['out = train()\nprint(out)', CELL.replace('print(out)', '')], 1), [1]);
});

test('a copy of the whole cell is no piece, unless the split left nothing else', () => {
  assert.deepEqual(piecesAround('y = f(0)', ['y = f(0)', 'y = f(0.0)'], 1), [1]);
  assert.deepEqual(piecesAround('y = f(0)', ['y = f(0)', ''], 1), [0, 1]);
});

test('a cut through a definition leaves no whole pieces', () => {
  assert.equal(areWhole(PIECES), true);
  assert.equal(areWhole(['@jit', 'def f(x):\n    return x']), false);
  assert.equal(areWhole(['def f(x):\n    y = x', '    return y']), false);
  assert.equal(areWhole(['class A:\n    n = 1', '    def f(self): pass']), false);
});

test('each edit goes to its piece, and none crosses a cut', () => {
  const text = joined(PIECES);
  assert.deepEqual(distribute(PIECES, [edit(text, '1', '2'), edit(text, 'jit', 'pmap')]), [
    [{ from: 1, to: 4, insert: 'pmap' }],
    [],
    [{ from: 11, to: 12, insert: '2' }],
  ]);
  assert.equal(distribute(PIECES, [edit(text, 'x\nstep', '')]), null);
});
