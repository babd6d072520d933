import * as React from 'react';

export interface Action {
  label: string;
  run: () => Promise<void>;
  primary?: boolean;
  disabled?: boolean;
}

export function Button({ label, run, primary, disabled }: Action): React.JSX.Element {
  return (
    <button
      type="button"
      className={`jp-mod-styled ${primary ? 'jp-mod-accept' : 'jp-mod-reject'} jp-Doctor-button`}
      disabled={disabled}
      // The second half of a double click on Apply would land on Undo.
      onClick={({ detail }) => detail <= 1 && void run()}
    >
      {label}
    </button>
  );
}
