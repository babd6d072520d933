/** Every action as a command. None takes arguments, so a link in a stored output cannot pass one a patch. */
import type { JupyterFrontEnd } from '@jupyterlab/application';
import { InputDialog } from '@jupyterlab/apputils';
import type { CommandRegistry } from '@lumino/commands';

import type { Doctor } from './doctor';
import type { Doctors } from './doctors';
import { pulseIcon, stethoscopeIcon } from './icons';
import { describeRerun, planRerun } from './plan';
import { SEVERITIES } from './report';

export const SIDEBAR_ID = 'jaxdoctor-sidebar';
export const DIAGNOSE = 'jaxdoctor:diagnose-cell';
export const WATCH = 'jaxdoctor:watch-every-cell';

/** Returns the commands' ids. */
export function addCommands(app: JupyterFrontEnd, doctors: Doctors): string[] {
  const onNotebook = (
    label: string,
    execute: (doctor: Doctor) => unknown,
    isEnabled: (doctor: Doctor) => unknown = () => true,
  ): CommandRegistry.ICommandOptions => ({
    label,
    caption: label,
    execute: () => doctors.current && execute(doctors.current),
    isEnabled: () => Boolean(doctors.current && isEnabled(doctors.current)),
  });
  const step = (doctor: Doctor, by: 1 | -1) => {
    const entries = doctors.groups.flat();
    const index = doctor.selected ? entries.indexOf(doctor.selected) : -1;
    const next = entries.at((index < 0 ? Math.min(by, 0) : index + by) % entries.length);
    return next && doctor.select(next);
  };
  const hasFindings = () => doctors.groups.length;
  const target = (doctor: Doctor) => doctor.selected ?? doctors.groups[0]?.[0];
  const hasPatch = (doctor: Doctor) => target(doctor)?.finding.patches.length;
  const hasApplied = (doctor: Doctor) => doctor.patcher.last;

  /** The palette shows no patch, so this names it, and what would run, before anything is changed. */
  const choosePatch = async (doctor: Doctor, rerun: boolean) => {
    const { report, finding } = target(doctor)!;
    const offers = finding.patches.map(patch => ({ report, patch }));
    const items = offers.map((offer, index) => {
      const then = rerun ? describeRerun(planRerun(doctor.workspace, [offer])) : '';
      return `${index + 1}. ${offer.patch.title} (${offer.patch.status}). ${then}`.trim();
    });
    const { value } = await InputDialog.getItem({ title: 'Apply a patch', label: finding.message, items });
    const offer = offers[parseInt(value ?? '') - 1];
    return offer && doctor.apply(offer, { rerun });
  };

  const commands: Record<string, CommandRegistry.ICommandOptions> = {
    'jaxdoctor:show-findings': { label: 'Show findings', execute: () => app.shell.activateById(SIDEBAR_ID) },
    [DIAGNOSE]: {
      ...onNotebook(
        'Diagnose cell',
        doctor => doctor.diagnoseActiveCell(),
        doctor => doctor.panel.content.activeCell?.model.type === 'code',
      ),
      icon: stethoscopeIcon,
    },
    [WATCH]: {
      ...onNotebook('Watch every cell', doctor => doctor.toggleWatching()),
      icon: pulseIcon,
      isToggleable: true,
      isToggled: () => doctors.current?.kernel.watchesEveryCell ?? false,
    },
    'jaxdoctor:next-finding': onNotebook('Go to next finding', doctor => step(doctor, 1), hasFindings),
    'jaxdoctor:previous-finding': onNotebook('Go to previous finding', doctor => step(doctor, -1), hasFindings),
    'jaxdoctor:apply': onNotebook('Apply patch…', doctor => choosePatch(doctor, false), hasPatch),
    'jaxdoctor:apply-and-rerun': onNotebook('Apply patch and re-run…', doctor => choosePatch(doctor, true), hasPatch),
    'jaxdoctor:apply-all-verified': onNotebook(
      'Apply all verified patches',
      doctor => doctor.applyAllVerified(),
      doctor => doctor.verified.length,
    ),
    'jaxdoctor:rerun': onNotebook('Re-run for the last patch', d => d.rerun(d.patcher.last!.offers), hasApplied),
    'jaxdoctor:undo': onNotebook('Undo the last patch', d => d.undo(d.patcher.last!), hasApplied),
  };
  for (const severity of SEVERITIES) {
    commands[`jaxdoctor:show-${severity}s`] = {
      label: `Show ${severity}s`,
      execute: () => doctors.toggleSeverity(severity),
      isToggled: () => doctors.shownSeverities.has(severity),
    };
  }

  Object.entries(commands).forEach(([id, options]) => app.commands.addCommand(id, options));
  return Object.keys(commands);
}
