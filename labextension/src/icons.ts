import { LabIcon } from '@jupyterlab/ui-components';

/** The theme colours the strokes through the class jp-icon3. */
function outline(name: string, shapes: string): LabIcon {
  const svgstr = `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24" fill="none">
    <g class="jp-icon3" stroke="#616161" stroke-width="2" stroke-linecap="round" stroke-linejoin="round">
    ${shapes}</g></svg>`;
  return new LabIcon({ name: `jaxdoctor:${name}`, svgstr });
}

export const stethoscopeIcon = outline(
  'stethoscope',
  '<path d="M5.5 3H4v5.5a4.5 4.5 0 0 0 9 0V3h-1.5M8.5 13v3a5 5 0 0 0 10 0v-1.5"/><circle cx="18.5" cy="12" r="2.5"/>',
);

export const pulseIcon = outline('pulse', '<path d="M2 13h4.5l3-8.5 4.5 15 2.5-6.5H22"/>');
