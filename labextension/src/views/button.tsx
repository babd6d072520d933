import * as React from 'react';

interface Props {
  label: string;
  onClick: () => Promise<void>;
  primary?: boolean;
  disabled?: boolean;
}

export function Button({ label, onClick, primary, disabled }: Props): React.JSX.Element {
  const className = `jp-mod-styled ${primary ? 'jp-mod-accept' : 'jp-mod-reject'} jp-Doctor-button`;
  return (
    <button type="button" className={className} disabled={disabled} onClick={() => void onClick()}>
      {label}
    </button>
  );
}
