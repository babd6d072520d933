/** Questions, errors and notifications. Their texts mark code with backticks, which the user never sees. */
import { Dialog, Notification, showDialog, showErrorMessage } from '@jupyterlab/apputils';
import { Widget } from '@lumino/widgets';

import { plain, proseNodes } from './views/prose';

const SUCCESS_SHOWN_MS = 5000;

/** Enter cancels, so that a key that is still held cannot agree. */
export async function confirm(title: string, paragraphs: string[], action: string): Promise<boolean> {
  const body = new Widget();
  body.addClass('jp-Doctor');
  body.addClass('jp-Doctor-question');
  for (const paragraph of paragraphs) {
    body.node.appendChild(document.createElement('p')).append(...proseNodes(paragraph));
  }
  const buttons = [Dialog.cancelButton(), Dialog.warnButton({ label: action })];
  return (await showDialog({ title, body, buttons, defaultButton: 0 })).button.accept;
}

export function notify(type: 'success' | 'warning', text: string, actions: Notification.IAction[] = []): void {
  Notification.emit(plain(text), type, { autoClose: type === 'success' && SUCCESS_SHOWN_MS, actions });
}

/** Shows what the action throws, under the title `failure`, and then resolves to undefined. */
export async function attempt<Result>(failure: string, action: () => Promise<Result>): Promise<Result | undefined> {
  try {
    return await action();
  } catch (error) {
    void showErrorMessage(failure, plain(error instanceof Error ? error.message : String(error)));
  }
}
