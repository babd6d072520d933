/** Every action as a command. None takes arguments, so a link in a stored output cannot pass one a patch. */
import type { JupyterFrontEnd } from '@jupyterlab/application';
import { InputDialog } from '@jupyterlab/apputils';
import type { CommandRegistry } from '@lumino/commands';

import type { Doctor } from './doctor';
import type { Doctors } from './doctors';
import { pulseIcon, stethoscopeIcon } from './icons';
import { Obstacle } from './plan';
import { SEVERITIES } from './report';
import { plain } from './views/prose';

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
    execute: () => doctors.current && isEnabled(doctors.current) && execute(doctors.current),
    isEnabled: () => Boolean(doctors.current && isEnabled(doctors.current)),
  });
  const step = (doctor: Doctor, by: 1 | -1) => {
    const entries = doctors.groups.flat();
    const index = doctor.selected ? entries.indexOf(doctor.selected) : -1;
    const next = entries.at((index < 0 ? Math.min(by, 0) : index + by) % entries.length);
    return next && doctor.select(next);
  };
  const hasFindings = () => doctors.groups.length;
  const target = (doctor: Doctor) => doctor.selected ?? doctor.shown[0];
  const hasPatch = (doctor: Doctor) => target(doctor)?.finding.patches.length;
  const hasApplied = (doctor: Doctor) => doctor.patcher.steps.length;

  /** The palette shows no patch, so this names it, and what would run, before anything is changed. */
  const choosePatch = async (doctor: Doctor, rerun: boolean) => {
    const { report, finding } = target(doctor)!;
    const offers = finding.patches.map(patch => ({ report, finding, patch }));
    const reruns = (index: number) => rerun || offers[index]!.patch.edits.length === 0;
    const items = offers.map((offer, index) => {
      const then = reruns(index) ? doctor.rerunner.describe([offer]) : '';
      const { title, status } = offer.patch;
      return plain(`${index + 1}. ${title} (${status}). ${then instanceof Obstacle ? then.reason : then}`).trim();
    });
    const { value } = await InputDialog.getItem({ title: 'Apply a patch', label: plain(finding.message), items });
    const index = parseInt(value ?? '') - 1;
    return offers[index] && doctor.apply(offers[index], { rerun: reruns(index) });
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
    'jaxdoctor:watch-new-kernels': {
      label: 'Keep watching across restarts',
      execute: async () => {
        const { settings, current } = doctors;
        await settings.setWatchesNewKernels(!settings.watchesNewKernels);
        if (settings.watchesNewKernels && current?.panel.sessionContext.session && !current.kernel.watchesEveryCell) {
          await current.toggleWatching();
        }
      },
      isToggled: () => doctors.settings.watchesNewKernels,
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
    'jaxdoctor:rerun': onNotebook(
      'Re-run for the last patch',
      doctor => doctor.rerun(doctor.patcher.steps[0]!),
      hasApplied,
    ),
    'jaxdoctor:undo': onNotebook('Undo the last patch', doctor => doctor.undo(doctor.patcher.nextToUndo!), hasApplied),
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
